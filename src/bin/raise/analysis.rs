//! The pipeline for one file: front end, passes, code generation.

use std::fs;
use std::path::Path;

use raise::handoff::Spliced;
use raise::options::{self, Fp, Frontend, Options};
use raise::{files, tactics};
use raise_codegen::{Isa, Kernel, Target};
use raise_frontends::c::{self, KernelCall, Unit};
use raise_passes::gpu::Use;
use raise_passes::library::{self, Choice};
use raise_passes::plan::{self, Node};
use raise_passes::{FloatMode, Outcome, Planned};
use raise_scop::{Cause, Remark};

use crate::filter::{self, Excluded};
use crate::host::Host;
use crate::{Error, assembly, blas, clang, pet};

/// Bounds the memory of MLIR and LLVM, and keeps their time linear in the size of the file.
const KERNELS_PER_MODULE: usize = 32;

pub struct Analysis {
    pub host: Host,
    pub preprocessed: Vec<u8>,
    /// The source, if it came from standard input.
    pub stdin: Vec<u8>,
    pub unit: Unit,
    pub mode: FloatMode,
    target: Target,
    pub blas: Option<Choice>,
    pub outcomes: Vec<Outcome>,
    /// With `--target=cuda`, what becomes of each nest there. Those kernels are tried first.
    pub on_gpu: Vec<Outcome>,
    pub excluded: Vec<Excluded>,
}

/// A plan with the names that code generation needs.
struct Named<'a> {
    planned: &'a Planned,
    /// Local to the object, so it need not differ from those of other files.
    symbol: String,
    origin: String,
}

impl Named<'_> {
    fn kernel(&self) -> Kernel<'_> {
        Kernel { symbol: &self.symbol, origin: &self.origin, plan: &self.planned.plan }
    }

    fn call(&self) -> KernelCall<'_> {
        let Planned { region, plan, .. } = self.planned;
        KernelCall { region, symbol: &self.symbol, slots: &plan.slots, evaluated: &plan.evaluated, gate: &plan.gate }
    }
}

/// Leaves a nest as written if the source cannot pass its kernel what that needs, or hides a function that it calls.
///
/// The assembler binds a reference to the file's own symbol of that name, even a static one.
fn callable(unit: &Unit, hidden_from_runtime: Option<&str>, outcome: Outcome) -> Outcome {
    let Outcome::Planned(planned) = &outcome else { return outcome };
    let named = Named { planned, symbol: String::new(), origin: String::new() };
    let mathematics = named.kernel().mathematics();
    let hidden = hidden_from_runtime.or(mathematics.iter().map(String::as_str).find(|name| unit.defines(name)));
    let refusal = hidden.map(|name| Remark {
        span: planned.region.span,
        cause: Cause::Unsupported(format!("a file whose own `{name}` hides the library's from kernels")),
    });
    match refusal.map_or_else(|| unit.can_call(&named.call()), Err) {
        Ok(()) => outcome,
        Err(remark) => Outcome::Left { function: planned.region.function, span: planned.region.span, remark },
    }
}

/// The first nest that was left because the analysis itself failed.
pub fn fault(outcomes: &[Outcome]) -> Option<&Remark> {
    outcomes.iter().find_map(|outcome| match outcome {
        Outcome::Left { remark, .. } if matches!(remark.cause, Cause::Failed(_)) => Some(remark),
        _ => None,
    })
}

impl Analysis {
    pub fn of_file(host: Host, path: &Path, options: Options) -> Result<Self, Error> {
        let dash = Path::new("-");
        let stdin =
            if path == dash { crate::read_stdin()? } else { fs::read(path).map_err(raise::Error::io("read", path))? };
        // A pipe has nothing left for the compiler to read.
        let (path, stdin) = if path == dash || files::is_special(path) { (dash, stdin) } else { (path, Vec::new()) };
        let preprocessed = host.preprocess_valid(path, &stdin)?;
        Ok(Self { stdin, ..Self::new(host, preprocessed, options)? })
    }

    pub fn new(host: Host, preprocessed: Vec<u8>, options: Options) -> Result<Self, Error> {
        host.check_pragmas(&preprocessed)?;
        let strict = options.fp == Fp::Strict || host.invocation.asks_for_strict_floats();
        let dialect = host.dialect(!strict);
        let unit = c::parse(preprocessed.clone(), &dialect)?;
        let through_pet =
            (options.frontend == Frontend::Pet).then(|| pet::program(&unit, &preprocessed, &dialect)).transpose()?;
        let program = through_pet.as_ref().unwrap_or(unit.program());
        let mode = if strict || unit.asks_for_strict_floats() { FloatMode::Strict } else { FloatMode::Relaxed };
        let mut tactics = options.tactics.as_deref().map(tactics::load).transpose()?.unwrap_or_default();
        // A function's own loops must not become a call of it.
        if tactics.iter().any(|rule| unit.defines(rule.function())) {
            tactics.clear();
        }
        let passes = raise_passes::Options { float_mode: mode, always: options.always, tactics: &tactics };
        let (outcomes, excluded) = filter::optimise(program, &options, passes);
        let hidden = assembly::library_imports().find(|name| unit.defines(name));
        let mut outcomes: Vec<_> = outcomes.into_iter().map(|it| callable(&unit, hidden, it)).collect();
        let blas = blas::choice(options.blas).filter(|_| !assembly::blas_imports().any(|name| unit.defines(name)));
        for outcome in &mut outcomes {
            if let (Outcome::Planned(planned), Some(choice)) = (outcome, blas) {
                library::offer(&mut planned.plan, choice, passes);
            }
        }
        // The program may test floating-point flags, which the GPU does not raise.
        let may_offload = options.target == options::Target::Cuda && !unit.reads_float_flags();
        let choice = if options.always { Use::Always } else { Use::WhereFaster };
        let on_gpu = may_offload.then(|| filter::offload(program, &options, passes, choice, &outcomes));
        let hidden = hidden.or_else(|| assembly::cuda_imports().find(|name| unit.defines(name)));
        let on_gpu = on_gpu.into_iter().flatten().map(|it| callable(&unit, hidden, it)).collect();
        let target = host.target(&options);
        Ok(Self { host, preprocessed, stdin: Vec::new(), unit, mode, target, blas, outcomes, on_gpu, excluded })
    }

    pub fn fault(&self) -> Option<&Remark> {
        fault(&self.outcomes).or_else(|| fault(&self.on_gpu))
    }

    /// That kernels call a library which is missing.
    pub fn warning(&self) -> Option<String> {
        let is_call = |node: &Node| node.operation().and_then(library::routine).is_some();
        let calls = self.all().any(|named| plan::walk(&named.planned.plan.body).any(is_call));
        blas::warning(self.blas.filter(|_| calls)?)
    }

    pub fn changes_the_code(&self) -> bool {
        !self.profitable().is_empty()
    }

    /// One piece of text for each plan, under a heading.
    pub fn listing(&self, text: impl Fn(&Planned) -> String) -> String {
        let entries = self.all().map(|named| format!("# {}\n{}\n", named.origin, text(named.planned).trim_end()));
        entries.collect::<Vec<_>>().join("\n")
    }

    pub fn mlir(&self) -> Result<String, Error> {
        let all: Vec<_> = self.all().collect();
        Ok(raise_codegen::mlir(&all.iter().map(Named::kernel).collect::<Vec<_>>(), self.mode)?)
    }

    pub fn ptx(&self) -> Result<String, Error> {
        let offloaded: Vec<_> = self.profitable().into_iter().filter(|it| it.planned.plan.offload.is_some()).collect();
        Ok(raise_codegen::ptx(&offloaded.iter().map(Named::kernel).collect::<Vec<_>>(), self.mode)?)
    }

    pub fn llvm_ir(&self) -> Result<String, Error> {
        self.lower(&self.profitable())
    }

    fn lower(&self, plans: &[Named]) -> Result<String, Error> {
        let target = &self.target;
        let ir = raise_codegen::llvm_ir(&plans.iter().map(Named::kernel).collect::<Vec<_>>(), self.mode, target)?;
        let ir =
            if target.versions.contains(&Isa::Baseline) { ir } else { clang::define_as_instruction(&ir, "fma", 3) };
        Ok(if self.host.mathematics_sets_errno() { ir } else { clang::define_as_instruction(&ir, "sqrt", 1) })
    }

    pub fn splice(&self) -> Result<Spliced, Error> {
        let profitable = self.profitable();
        let mut text = self.unit.splice(&profitable.iter().map(Named::call).collect::<Vec<_>>())?;
        if !profitable.is_empty() {
            let compile = |plans| Ok::<_, Error>(clang::assembly(&self.lower(plans)?, self.mode)?);
            let modules: Vec<_> = profitable.chunks(KERNELS_PER_MODULE).map(compile).collect::<Result<_, _>>()?;
            text.extend(assembly::statement(&modules).bytes());
        }
        let flags = [
            (self.mode == FloatMode::Strict).then_some("-ffp-contract=off"),
            // clang expands macros such as `linux` even in preprocessed text.
            self.host.is_clang().then_some("-undef"),
        ];
        Ok(Spliced { flags: flags.into_iter().flatten().map(str::to_owned).collect(), warning: self.warning(), text })
    }

    fn all(&self) -> impl Iterator<Item = Named<'_>> {
        self.on_gpu.iter().chain(&self.outcomes).filter_map(Outcome::planned).enumerate().map(|(number, planned)| {
            let location = self.unit.locate(planned.region.span);
            // Without the folder, the object does not depend on where it was built.
            let file = location.file.file_name().unwrap_or_default().display();
            let function = &self.unit.program().functions[planned.region.function].name;
            let origin = format!("{file}:{} in {function}", location.line);
            Named { planned, symbol: format!("__raise_kernel_{number}"), origin }
        })
    }

    fn profitable(&self) -> Vec<Named<'_>> {
        self.all().filter(|named| named.planned.plan.unprofitable.is_none()).collect()
    }
}
