//! Kernels in the `gpu` dialect, their launches, and calls of cuBLAS.

mod mathematics;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use itertools::Itertools;
use melior::ir::operation::OperationMutLike;
use melior::ir::r#type::FunctionType;
use melior::ir::{BlockLike, Region};
use raise_passes::plan::{Cublas, Launch, Matrix};
use raise_scop::Expr;

use super::scope::{Function, Name, Role, Scope};
use super::{Emitter, names};
use crate::builder::{self, Builder, Value, types};
use crate::lower::edit;

/// The symbol of the one `gpu.module`.
pub const MODULE: &str = "kernels";

/// The `gpu.module`, which comes into being with its first kernel.
#[derive(Default)]
pub(super) struct Kernels<'c> {
    module: OnceCell<(Region<'c>, Builder<'c>)>,
    /// Those of each kernel, by its symbol.
    parameters: RefCell<HashMap<String, Vec<Name>>>,
}

impl<'c> Kernels<'c> {
    /// Defines a kernel, unless a copy of its launch has. Gives its parameters.
    fn define(&self, emitter: Emitter<'_, 'c>, b: Builder<'c>, symbol: &str, launch: &Launch) -> Vec<Name> {
        if let Some(parameters) = self.parameters.borrow().get(symbol) {
            return parameters.clone();
        }
        let (region, top, _) = b.region(&[]);
        let function = Function::new(Emitter { is_on_device: true, ..emitter }, top);
        for (operation, variable) in [("gpu.block_id", launch.block), ("gpu.thread_id", launch.thread)] {
            let id = top.op(operation).attribute("dimension", b.parse_attribute("#gpu<dim x>")).value(b.index_type());
            let name = Name::Variable(variable);
            function.bind(name, names::give(b, id, function.name(name)), Role::Opaque);
        }
        function.scope().nodes(&launch.body);
        top.op("gpu.return").build();

        let (parameters, arguments) = (function.parameters(), builder::arguments(top.block()));
        let (passed, shared) = arguments.split_at(parameters.len());
        let attributes = [
            ("sym_name", b.string(symbol)),
            ("function_type", b.type_attribute(FunctionType::new(b.context, &types(passed), &[]))),
            ("gpu.kernel", b.unit()),
            ("workgroup_attributions", b.i64_attribute(shared.len() as i64)),
            ("known_block_size", b.i32_array(&[launch.threads as i32, 1, 1])),
        ];
        let (_, inside) = self.module.get_or_init(|| {
            let (region, inside, _) = b.region(&[]);
            (region, inside)
        });
        inside.op("gpu.func").attributes(&attributes).region(region).build();
        self.parameters.borrow_mut().insert(symbol.into(), parameters.clone());
        parameters
    }

    pub fn append_to(self, b: Builder<'c>) {
        if let Some(((region, _), module)) = self.module.into_inner().zip(b.block().parent_operation()) {
            b.op("gpu.module").attribute("sym_name", b.string(MODULE)).region(region).build();
            edit::mutable(module).set_attribute("gpu.container_module", b.unit());
        }
    }
}

impl<'c> Scope<'_, 'c> {
    fn session(&self) -> Vec<Value<'c>> {
        self.function.emitter.plan.offload.iter().map(|it| self.function.lookup(Name::Variable(it.session))).collect()
    }

    pub(super) fn launch(&mut self, launch: &Launch) {
        let (b, emitter) = (self.b, self.function.emitter);
        // PTX has no dots in its names.
        let symbol = format!("{}_{}", emitter.symbol.replace('.', "_"), launch.name);
        let parameters = emitter.declarations.kernels.define(emitter, b, &symbol, launch);
        let arguments = parameters.into_iter().map(|name| self.function.lookup(name)).collect_vec();
        let [blocks, threads, one] = [&launch.blocks, &Expr::index(launch.threads.into()), &Expr::index(1)]
            .map(|count| [self.computed_index(count)]);
        let (grid, block, unused): ([&[_]; 3], [&[_]; 3], [&[_]; 4]) =
            ([&blocks, &one, &one], [&threads, &one, &one], [&[]; 4]);
        b.op("gpu.launch_func")
            .segments(&[&unused[..1], &grid, &block, &unused, &[&arguments, &self.session()]].concat())
            .attribute("kernel", b.parse_attribute(&format!("@{MODULE}::@{symbol}")))
            .build();
    }

    pub(super) fn call_cublas(&mut self, Cublas { routine, sizes, factors, matrices }: &Cublas) {
        let (b, declarations) = (self.b, self.function.emitter.declarations);
        let mut words = vec![declarations.string(b, "routine", &routine.name().to_string_lossy())];
        words.extend(sizes.iter().chain(factors).map(|number| self.value(number)));
        for Matrix { first, strides, form } in matrices {
            words.push(self.address(first));
            words.extend(strides.iter().chain([&Expr::index(*form as i128)]).map(|number| self.value(number)));
        }
        declarations.call(
            b,
            "__raise1_cuda_blas",
            &[self.session(), vec![self.function.table(b, &words)]].concat(),
            &[],
        );
    }
}
