//! The kernels that are part of the command, and their sizes.

use crate::settings::Size;

pub struct Builtin {
    pub name: &'static str,
    pub source: &'static str,
    /// Each macro that gives an extent, with its values from `MINI` to `EXTRALARGE`.
    extents: &'static [(&'static str, [u32; 5])],
    /// Other macros that are defined.
    switches: &'static [&'static str],
}

macro_rules! kernel {
    ($name:literal, $($extent:ident = $values:expr),+) => {
        Builtin {
            name: $name,
            source: include_str!(concat!("../kernels/", $name, ".c")),
            extents: &[$((stringify!($extent), $values)),+],
            switches: &[],
        }
    };
}

/// The extents have PolyBench's names, so that they can be compared with those of a suite.
#[rustfmt::skip]
pub static POLYBENCH: [Builtin; 30] = [
    kernel!("correlation", M = [28, 80, 240, 1200, 2600], N = [32, 100, 260, 1400, 3000]),
    kernel!("covariance", M = [28, 80, 240, 1200, 2600], N = [32, 100, 260, 1400, 3000]),
    kernel!("2mm", NI = [16, 40, 180, 800, 1600], NJ = [18, 50, 190, 900, 1800],
        NK = [22, 70, 210, 1100, 2200], NL = [24, 80, 220, 1200, 2400]),
    kernel!("3mm", NI = [16, 40, 180, 800, 1600], NJ = [18, 50, 190, 900, 1800],
        NK = [20, 60, 200, 1000, 2000], NL = [22, 70, 210, 1100, 2200], NM = [24, 80, 220, 1200, 2400]),
    kernel!("atax", M = [38, 116, 390, 1900, 1800], N = [42, 124, 410, 2100, 2200]),
    kernel!("bicg", M = [38, 116, 390, 1900, 1800], N = [42, 124, 410, 2100, 2200]),
    kernel!("doitgen", NQ = [8, 20, 40, 140, 220], NR = [10, 25, 50, 150, 250], NP = [12, 30, 60, 160, 270]),
    kernel!("mvt", N = [40, 120, 400, 2000, 4000]),
    kernel!("gemm", NI = [20, 60, 200, 1000, 2000], NJ = [25, 70, 220, 1100, 2300], NK = [30, 80, 240, 1200, 2600]),
    kernel!("gemver", N = [40, 120, 400, 2000, 4000]),
    kernel!("gesummv", N = [30, 90, 250, 1300, 2800]),
    kernel!("symm", M = [20, 60, 200, 1000, 2000], N = [30, 80, 240, 1200, 2600]),
    kernel!("syr2k", M = [20, 60, 200, 1000, 2000], N = [30, 80, 240, 1200, 2600]),
    kernel!("syrk", M = [20, 60, 200, 1000, 2000], N = [30, 80, 240, 1200, 2600]),
    kernel!("trmm", M = [20, 60, 200, 1000, 2000], N = [30, 80, 240, 1200, 2600]),
    kernel!("cholesky", N = [40, 120, 400, 2000, 4000]),
    kernel!("durbin", N = [40, 120, 400, 2000, 4000]),
    kernel!("gramschmidt", M = [20, 60, 200, 1000, 2000], N = [30, 80, 240, 1200, 2600]),
    kernel!("lu", N = [40, 120, 400, 2000, 4000]),
    kernel!("ludcmp", N = [40, 120, 400, 2000, 4000]),
    kernel!("trisolv", N = [40, 120, 400, 2000, 4000]),
    kernel!("deriche", W = [64, 192, 720, 4096, 7680], H = [64, 128, 480, 2160, 4320]),
    kernel!("floyd-warshall", N = [60, 180, 500, 2800, 5600]),
    kernel!("nussinov", N = [60, 180, 500, 2500, 5500]),
    kernel!("adi", TSTEPS = [20, 40, 100, 500, 1000], N = [20, 60, 200, 1000, 2000]),
    kernel!("fdtd-2d", TMAX = [20, 40, 100, 500, 1000], NX = [20, 60, 200, 1000, 2000], NY = [30, 80, 240, 1200, 2600]),
    kernel!("heat-3d", TSTEPS = [20, 40, 100, 500, 1000], N = [10, 20, 40, 120, 200]),
    kernel!("jacobi-1d", TSTEPS = [20, 40, 100, 500, 1000], N = [30, 120, 400, 2000, 4000]),
    kernel!("jacobi-2d", TSTEPS = [20, 40, 100, 500, 1000], N = [30, 90, 250, 1300, 2800]),
    kernel!("seidel-2d", TSTEPS = [20, 40, 100, 500, 1000], N = [40, 120, 400, 2000, 4000]),
];

/// The paper's chain: `3mm` with one extent cut to a tenth, so that `A (B (C D))` takes a third of the work.
#[rustfmt::skip]
pub static CHAIN: Builtin = Builtin {
    name: "chain",
    switches: &["DEAD_TEMPORARIES"],
    ..kernel!("3mm", NI = [16, 40, 180, 800, 1600], NJ = [18, 50, 190, 900, 1800],
        NK = [20, 60, 200, 1000, 2000], NL = [2, 7, 21, 110, 220], NM = [24, 80, 220, 1200, 2400])
};

impl Builtin {
    pub fn extents(&self, size: Size) -> impl Iterator<Item = (&'static str, u32)> {
        self.extents.iter().map(move |(name, values)| (*name, values[size as usize]))
    }

    pub fn flags(&self, size: Size) -> impl Iterator<Item = String> {
        let extents = self.extents(size).map(|(name, value)| format!("-D{name}={value}"));
        extents.chain(self.switches.iter().map(|name| format!("-D{name}")))
    }

    /// Whether it has a version that calls BLAS or LAPACK.
    pub fn can_go_by_hand(&self) -> bool {
        self.source.contains("BY_HAND")
    }
}
