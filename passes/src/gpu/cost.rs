//! How long a region should take on the CPU and on the GPU.
//!
//! The rates are round assumptions for one core with vectors and for a modest GPU on PCI Express. None was measured.

use raise_isl::Set;
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Scop, Statement, Type};

use super::memory::Memory;
use super::{Job, Method};
use crate::draft::existence;
use crate::{Result, cost};

/// In seconds, for one operation on the CPU and on the whole GPU: in a product, and anywhere else.
const IN_PRODUCT: [f64; 2] = [2.5e-11, 1e-12];
const IN_LOOPS: [f64; 2] = [1.5e-10, 4e-12];
/// One operation of a single thread on the GPU, which waits for each.
const IN_ONE_THREAD: f64 = 2e-8;
const LAUNCH: f64 = 6e-6;
/// For each array and direction, and for each byte with its gathering on the host.
const TRANSFER: [f64; 2] = [2e-5, 1.25e-10];
/// How many operations a costly function of `math.h` is worth.
const CALL_OPERATIONS: usize = 30;

pub struct Estimate {
    /// On one core, and on the GPU.
    pub seconds: [Expr; 2],
    /// Whether the sizes are worth even asking.
    pub gate: Expr,
}

fn real(value: f64) -> Expr {
    Expr::float(Type::F64, value)
}

fn product<'a>(factor: f64, counts: impl IntoIterator<Item = &'a Expr>) -> Expr {
    let count = |count: &Expr| crate::number::Number::from(count.clone()).max(0).0.convert(Type::F64);
    counts.into_iter().map(count).fold(real(factor), |all, next| Expr::binary(BinaryOp::Mul, all, next))
}

fn sum(terms: Vec<Expr>) -> Expr {
    Expr::sum(Type::F64, terms.into_iter().map(|term| (false, term)))
}

fn operations(statement: &Statement) -> f64 {
    fn count(expr: &Expr) -> usize {
        let own = match expr.kind {
            ExprKind::Element(_) => return 0,
            ExprKind::Math(function, _) if function.is_costly() => CALL_OPERATIONS,
            ExprKind::Binary(..) | ExprKind::Select(..) | ExprKind::Math(..) => 1,
            _ => 0,
        };
        own + expr.operands().into_iter().map(count).sum::<usize>()
    }
    count(&statement.value).max(2) as f64
}

impl Estimate {
    pub fn of(scop: &Scop, jobs: &[Job], memory: &Memory) -> Result<Self> {
        let (mut on_cpu, mut on_gpu, mut gates) = (Vec::new(), Vec::new(), Vec::new());
        for array in memory.transfers() {
            let bytes = f64::from(array.element.size());
            on_gpu
                .extend([real(TRANSFER[0]), product(TRANSFER[1] * bytes, array.dimensions.iter().map(|it| &it.size))]);
        }
        for job in jobs {
            let [cpu, gpu] = match &job.method {
                Method::Product(_) => IN_PRODUCT,
                Method::Cublas(call) if call.is_matrix_product() => IN_PRODUCT,
                _ => IN_LOOPS,
            };
            for (position, statement) in job.statements.iter().enumerate() {
                let (extents, operations) = (cost::extents(scop, statement, 0)?, operations(statement));
                let runs = scop.variables.condition(&existence(scop, statement, 0), &Set::universe())?;
                let mut busy = product(gpu * operations, &extents);
                if matches!(job.method, Method::Loops) {
                    let serial = statement.counters().zip(&extents).filter(|(it, _)| !job.threads.contains(it));
                    let waiting = product(IN_ONE_THREAD * operations, serial.map(|(_, extent)| extent));
                    busy = Expr::select(Expr::compare(Comparison::Gt, waiting.clone(), busy.clone()), waiting, busy);
                }
                let launches = (position == 0).then(|| product(LAUNCH, &extents[..job.depth]));
                on_gpu.push(Expr::select(runs.clone(), sum(launches.into_iter().chain([busy]).collect()), real(0.0)));
                on_cpu.push(Expr::select(runs, product(cpu * operations, &extents), real(0.0)));
                gates.push(cost::reaches(&extents, cost::OPERATION_WORK));
            }
        }
        Ok(Self { seconds: [sum(on_cpu), sum(on_gpu)], gate: cost::any(gates) })
    }
}
