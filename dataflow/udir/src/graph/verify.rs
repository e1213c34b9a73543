//! The verifier. In UDIR that passes, every operator gets one token at each input for each run of its region.

use raise_scop::{BinaryOp, Type};
use rustc_hash::FxHashMap;

use super::{Graph, Input, Kind, Node, NodeId, Operator, ROOT, RegionId};
use crate::machines::Matching;
use crate::value::Arithmetic;
use crate::{Error, Result};

type Checked = std::result::Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl Graph {
    /// Of a lowered graph, it checks only that the machine can run it. The simulator finds the other faults.
    pub fn verify(&self) -> Result<()> {
        self.check_each(|_, node| self.check_shape(node))?;
        let mut results = 0;
        self.check_each(|_, node| {
            results += usize::from(node.operator == Operator::Result);
            require(results <= 1, "is the second of its kind")
        })?;
        if self.machine.is_some() {
            return Ok(());
        }
        let mut deciders = FxHashMap::default();
        self.check_each(|id, node| {
            self.check_place(id, node)?;
            self.check_types(node)?;
            let agrees = |(construct, decider)| *deciders.entry(construct).or_insert(decider) == decider;
            require(self.decision(id).is_none_or(agrees), "has another decider than the rest of its loop or branch")
        })
    }

    fn check_each(&self, mut check: impl FnMut(NodeId, &Node) -> Checked) -> Result<()> {
        self.nodes.iter().enumerate().try_for_each(|(id, node)| {
            check(id, node).map_err(|reason| Error::Invalid {
                at: self.place(node.line),
                operator: self.name(id),
                reason,
            })
        })
    }

    /// The loop or the branch whose decider a node of UDIR takes or gives, and that decider.
    pub(crate) fn decision(&self, id: NodeId) -> Option<(RegionId, Input)> {
        let node = &self.nodes[id];
        match node.operator {
            Operator::Steer(_) | Operator::Enter => Some((self.construct(node.region), *node.inputs.get(1)?)),
            Operator::Stream => Some((node.region, node.inputs[2])),
            Operator::Counter(_) => Some((node.region, Input::Port(id, 1))),
            Operator::Merge => Some((self.left_by(node)?, node.inputs[0])),
            _ => None,
        }
    }

    fn check_shape(&self, Node { operator, ty, inputs, .. }: &Node) -> Checked {
        let is_known = match self.machine.map(|machine| machine.matching) {
            None => operator.is_of_udir(),
            Some(_) if matches!(operator, Operator::Enter | Operator::Exit) => false,
            Some(Matching::Ordered) => !operator.uses_tags(),
            Some(Matching::Tagged) => !operator.needs_order(),
        };
        require(is_known, "does not belong to this machine")?;
        require(operator.inputs().contains(&inputs.len()), "has the wrong number of inputs")?;
        let exists = |input: &Input| match *input {
            Input::Port(node, output) => self.nodes.get(node).is_some_and(|it| output < it.operator.outputs()),
            Input::Constant(_) => *operator != Operator::Join,
        };
        require(inputs.iter().all(exists), "takes an output that does not exist")?;
        require(
            inputs.is_empty() || inputs.iter().any(|it| it.node().is_some()),
            "has only constants, so never fires",
        )?;
        match *operator {
            Operator::Argument(number) => {
                require(self.parameters.get(number).is_some_and(|it| Some(it.ty) == *ty), "is of no such parameter")
            }
            Operator::Transfer(lanes) => require(lanes > 0, "has no values"),
            Operator::Arithmetic(arithmetic) => {
                let fits = |&ty: &Type| ty.is_float() || !matches!(arithmetic, Arithmetic::Math(_));
                require(ty.filter(fits).and_then(|ty| arithmetic.apply(ty, [1; 3])).is_some(), "cannot have this type")
            }
            Operator::Load | Operator::LoadStream | Operator::Stream | Operator::Counter(_) => {
                require(ty.is_some(), "has no type")
            }
            _ => Ok(()),
        }
    }

    fn check_place(&self, id: NodeId, node: &Node) -> Checked {
        let (kind, left) = (self.kind(node.region), self.left_by(node).map(|it| self.kind(it)));
        let is_at_home = match node.operator {
            Operator::Steer(_) => self.steer_into(node.region) == Some(node.operator),
            _ if matches!(kind, Kind::Again | Kind::Done) => false,
            Operator::Start | Operator::Argument(_) | Operator::Result => node.region == ROOT,
            Operator::Enter => kind == if node.inputs.len() == 1 { Kind::Call } else { Kind::Loop },
            Operator::Stream | Operator::Counter(_) => kind == Kind::Loop,
            Operator::Exit => matches!(left, Some(Kind::Loop | Kind::Call)),
            Operator::Merge => left == Some(Kind::Then),
            _ => true,
        };
        require(is_at_home, "is in the wrong kind of region")?;
        for (position, &input) in node.inputs.iter().enumerate() {
            let Some(source) = input.node() else {
                require(!node.needs_token(position), "has a constant where it needs a token")?;
                continue;
            };
            require(self.nodes[source].region == self.home(node, position), "takes a token from the wrong region")?;
            let comes_back = node.operator.first_back_input().is_some_and(|first| position >= first);
            require(source < id || comes_back, "comes before one of its inputs")?;
        }
        Ok(())
    }

    fn check_types(&self, node: &Node) -> Checked {
        let (own, truth, pointer) = (node.ty, Some(Type::Bool), Some(Type::Pointer));
        let step = if own == pointer { Some(Type::INDEX) } else { own };
        let (expected, result): (&[Option<Type>], _) = match node.operator {
            Operator::Arithmetic(Arithmetic::Binary(BinaryOp::Add)) => (&[own, step], own),
            Operator::Arithmetic(Arithmetic::Compare(_, ty)) => (&[Some(ty); 2], truth),
            Operator::Arithmetic(Arithmetic::Convert(from)) => (&[Some(from)], own),
            Operator::Arithmetic(_) => (&[own; 3], own),
            Operator::Allocate => (&[pointer, Some(Type::INDEX)], pointer),
            Operator::Load => (&[pointer], own),
            Operator::Store(ty) => (&[pointer, Some(ty)], None),
            Operator::Select | Operator::Merge => (&[truth, own, own], own),
            Operator::Steer(_) | Operator::Enter => (&[own, truth, own], own),
            Operator::Counter(_) => (&[own, step, own], own),
            Operator::Stream => (&[own, step, truth], own),
            Operator::Start => (&[], None),
            _ => (&[own], own),
        };
        let agrees =
            |(&input, &expected): (&Input, &Option<Type>)| expected.is_none() || self.type_of(input) == expected;
        require(node.inputs.iter().zip(expected).all(agrees), "has an input of the wrong type")?;
        require(own == result, "has the wrong type")
    }
}

impl Node {
    /// Whether an input says when a region runs, which a constant cannot.
    pub fn needs_token(&self, position: usize) -> bool {
        matches!(
            (self.operator, position),
            (Operator::Enter, _)
                | (Operator::Stream, 0 | 2)
                | (Operator::Counter(_) | Operator::Merge, 0)
                | (Operator::Steer(_), 1)
        )
    }
}
