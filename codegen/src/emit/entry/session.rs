//! The runtime's session around the body of a kernel for the GPU. `raise_cuda_loader` documents the calls.

use itertools::Itertools;
use melior::ir::ValueLike;
use raise_passes::plan::{Offload, Resident, Source, Storage};
use raise_scop::{BinaryOp, Expr, Type};

use super::{Entry, word};
use crate::builder::{Comparison, Value};
use crate::emit::body::Body;
use crate::emit::layout::Layout;

impl<'c> Entry<'_, 'c> {
    pub(super) fn choose_gpu(&mut self, flags: i64, [on_cpu, on_gpu]: &[Expr; 2]) {
        let arguments = [&Expr::index(flags.into()), on_cpu, on_gpu].map(|argument| self.scope.value(argument));
        self.confirm("__raise1_cuda_choose", &arguments);
    }

    /// Runs the body in a session, and gives the results.
    pub(super) fn offload(&mut self, offload: &Offload, body: &Body<'c>) -> Vec<Value<'c>> {
        let entries = offload.residents.iter().map(|resident| self.describe(resident)).collect_vec();
        let (b, function) = (self.scope.b, self.scope.function);
        let (table, session) = (function.table(b, &entries.concat()), function.table(b, &[self.null]));
        let count = self.scope.value(&Expr::index(entries.len() as i128));
        self.confirm("__raise1_cuda_open", &[table, count, session]);

        let (b, mut position) = (self.scope.b, 0);
        for (resident, entry) in offload.residents.iter().zip(&entries) {
            self.on_device.insert(resident.array, b.load(word(b, table, position), b.pointer_type()));
            position += entry.len();
        }
        let session = b.load(session, b.integer_type(64));
        self.bind(offload.session, session);
        self.call(body);
        self.confirm("__raise1_cuda_close", &[session]);
        function.emitter.plan.results.iter().map(|(_, value)| self.scope.value(value)).collect()
    }

    /// Calls a function of the runtime, and declines if that gives a claim.
    fn confirm(&mut self, name: &str, arguments: &[Value<'c>]) {
        let declarations = self.scope.function.emitter.declarations;
        let claim = declarations.call(self.scope.b, name, arguments, &[self.null.r#type()])[0];
        self.check_with(self.compare_with_null(claim, Comparison::Equal), claim);
    }

    /// The words of the runtime's `Array`, and of its dimensions.
    fn describe(&mut self, Resident { array, access, source }: &Resident) -> Vec<Value<'c>> {
        let (arrays, zero) = (&self.scope.function.emitter.plan.arrays, Expr::index(0));
        let (array, bytes) = (&arrays[array.0], Expr::index(arrays[array.0].element.size().into()));
        let moved = |base: Expr, steps: Option<Expr>, bytes: &Expr| {
            steps.into_iter().fold(base, |base, it| {
                Expr::binary(BinaryOp::Add, base, Expr::binary(BinaryOp::Mul, it, bytes.clone()))
            })
        };
        let mut place = [&zero; 4].map(|zero| self.scope.value(zero));
        let mut strides = vec![zero.clone(); array.dimensions.len()];
        if let Some(Source { first, touched }) = source {
            let (host, base) =
                (&arrays[first.array.0], |base| Expr::variable(Type::Pointer, base).convert(Type::INDEX));
            let layout = Layout::of(host);
            let (row, within) = first.subscripts.split_at(first.subscripts.len() - layout.strides.len());
            strides.splice(row.len().., layout.strides.clone());
            [place[0], place[1]] = match host.storage {
                Storage::Memory(start) => {
                    [place[0], self.scope.value(&moved(base(start), layout.offset_of(within), &bytes))]
                }
                Storage::Rows(table) => {
                    let entry = moved(base(table), row.first().cloned(), &Expr::index(Type::Pointer.size().into()));
                    [entry, moved(zero.clone(), layout.offset_of(within), &bytes)].map(|it| self.scope.value(&it))
                }
                _ => [place[0], self.scope.address(first)],
            };
            [place[2], place[3]] = touched.each_ref().map(|byte| self.scope.value(byte));
        }
        let rank = Expr::index(strides.len() as i128);
        let dimensions = array.dimensions.iter().map(|it| &it.size).interleave(&strides);
        let mut words =
            [&zero, access, &bytes, &rank].into_iter().chain(dimensions).map(|it| self.scope.value(it)).collect_vec();
        words.splice(3..3, place);
        words
    }
}
