//! The compiler flags that change the meaning of preprocessed C.

use super::source::Source;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    C,
    Cxx,
}

impl Language {
    /// The flag with which gcc and clang read it.
    pub fn flag(self) -> &'static str {
        match self {
            Self::C => "-xc",
            Self::Cxx => "-xc++",
        }
    }

    /// The flag with which they read it once it is preprocessed.
    pub fn preprocessed_flag(self) -> &'static str {
        match self {
            Self::C => "-xcpp-output",
            Self::Cxx => "-xc++-cpp-output",
        }
    }
}

/// What the user's command line says about the meaning of the text.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    pub language: Language,
    /// Flags as the user's compiler takes them. Those that do not change the meaning of preprocessed C are ignored.
    pub arguments: Vec<String>,
    /// Whether a complex product may be NaN where C makes it infinite, unless a pragma asks for strict arithmetic.
    pub relaxed_floats: bool,
}

/// The starts of the flags that clang takes as gcc does.
const FORWARDED: &str = "-std= -ansi -funsigned-char -fsigned-char -fno-unsigned-char -fno-signed-char -fshort-enums \
                         -fno-short-enums -fshort-wchar -fno-short-wchar -fpack-struct -fno-pack-struct \
                         -fms-extensions -fno-ms-extensions -mms-bitfields -mno-ms-bitfields -fgnu89-inline -fasm \
                         -fno-asm -fvisibility= -mlong-double- -fchar8_t -fno-char8_t -fno-operator-names";

/// The starts of the flags under which arithmetic or layout differs from what the program form can say.
const UNSUPPORTED: &str = "-ftrapv -fsingle-precision-constant -mfpmath=387 -mfpmath=both -mfpmath=sse+387 \
                           -mfpmath=sse,387 -mgeneral-regs-only -msoft-float -m32 -mx32 -m16 -mabi=ms -fexec-charset= \
                           -fwide-exec-charset= -fsso-struct= -fplan9-extensions -ffp-eval-method=double \
                           -ffp-eval-method=extended -fnon-call-exceptions";

pub struct Settings {
    pub is_cxx: bool,
    /// Whether the program form is to be run as it is, with no other compiler.
    pub is_whole: bool,
    pub clang_arguments: Vec<String>,
    pub unsupported_flag: Option<String>,
    pub wraps: bool,
    pub openmp: bool,
    pub openmp_simd: bool,
    pub openacc: bool,
    /// Whether the dynamic linker may replace a function of default visibility.
    pub interposable: bool,
    /// Whether a complex product is the textbook formula, with no second look at a NaN.
    pub plain_complex_products: bool,
    builtins: bool,
    is_strict_c89: bool,
    not_builtin: Vec<String>,
}

impl Settings {
    pub fn new(dialect: &Dialect, source: &Source) -> Self {
        let flags = || dialect.arguments.iter().map(String::as_str);
        let among = |starts: &'static str| flags().filter(move |flag| starts.split(' ').any(|s| flag.starts_with(s)));
        let switch = |on: &[&str], off: &[&str]| {
            let mut names = flags().rev().filter_map(|flag| flag.split('=').next());
            names.find(|name| on.contains(name) || off.contains(name)).is_some_and(|last| on.contains(&last))
        };
        let is_cxx = dialect.language == Language::Cxx;
        // gcc only warns of a flag for the other language.
        let applies = |flag: &&str| match flag.strip_prefix("-std=") {
            Some(standard) => standard.contains("++") == is_cxx,
            None => !is_cxx || *flag != "-fgnu89-inline",
        };
        Self {
            is_cxx,
            is_whole: false,
            clang_arguments: among(FORWARDED).filter(applies).map(Into::into).collect(),
            unsupported_flag: among(UNSUPPORTED)
                .chain(flags().filter(|flag| *flag == "-mno-sse2"))
                .next()
                .map(Into::into),
            wraps: switch(&["-fwrapv"], &["-fno-wrapv"]) || switch(&["-fno-strict-overflow"], &["-fstrict-overflow"]),
            openmp: switch(&["-fopenmp"], &["-fno-openmp"]),
            openmp_simd: switch(&["-fopenmp-simd"], &["-fno-openmp-simd"]),
            openacc: switch(&["-fopenacc"], &["-fno-openacc"]),
            interposable: switch(&["-fPIC", "-fpic"], &["-fno-PIC", "-fno-pic", "-fPIE", "-fpie"])
                && !switch(&["-fno-semantic-interposition"], &["-fsemantic-interposition"]),
            plain_complex_products: switch(
                &["-fcx-limited-range", "-fcx-fortran-rules", "-ffast-math"],
                &["-fno-cx-limited-range", "-fno-cx-fortran-rules", "-fno-fast-math"],
            ) || dialect.relaxed_floats && !source.asks_for_strict_floats(),
            builtins: !switch(&["-fno-builtin"], &["-fbuiltin"]) && !switch(&["-ffreestanding"], &["-fhosted"]),
            is_strict_c89: among("-std= -ansi").next_back().is_some_and(|last| {
                ["-ansi", "-std=c89", "-std=c90", "-std=iso9899:1990", "-std=iso9899:199409"].contains(&last)
            }),
            not_builtin: flags().filter_map(|flag| flag.strip_prefix("-fno-builtin-")).map(Into::into).collect(),
        }
    }

    /// Whether a function of the standard library's name may be taken to be the standard one.
    pub fn is_builtin(&self, name: &str) -> bool {
        const IN_C89: &str =
            "abs acos asin atan atan2 ceil cos cosh exp fabs floor fmod labs log log10 pow sin sinh sqrt tan tanh";
        let is_reserved = !self.is_strict_c89 || IN_C89.split(' ').any(|standard| standard == name);
        self.builtins && is_reserved && !self.not_builtin.iter().any(|other| other == name)
    }
}
