//! Chooses the arguments of a call, and lays its arrays out in memory.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::choices::Choices;
use crate::interpret::{Machine, Region, Table, Value};
use crate::print;
use crate::tree::{Home, Nest, Role, Shape, Type, Var};

const ORDINARY_SIZES: [i128; 14] = [2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 16, 17, 19];
const EDGE_SIZES: [i128; 9] = [1, 2, 3, 0, -1, -5, 1, 5, 8];
const LONG_SIZES: [i128; 14] = [2, 3, 5, 7, 15, 24, 31, 32, 33, 49, 65, 127, 257, 530];

/// What arrays are filled with. `harness.c` has the same names.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Filling {
    Whole,
    Rough,
    Special,
    /// The interpreter can follow integers of this kind, as it must if one overwrites a bound.
    Ones,
}

impl Filling {
    fn value(self, ty: Type) -> Value {
        match self {
            Self::Ones if !ty.is_float() => Value::Known(1),
            Self::Whole | Self::Ones => Value::float(3.0),
            _ if !ty.is_float() => Value::float(255.0),
            Self::Rough => Value::Data { most: 3.0, grain: 0.0 },
            Self::Special => Value::Data { most: f64::INFINITY, grain: 0.0 },
        }
    }
}

struct Caller<'a> {
    nest: &'a Nest,
    choices: &'a mut Choices,
    filling: Filling,
    machine: Machine,
    /// The text of each input, by its number.
    arguments: BTreeMap<usize, String>,
    /// One for each of the machine's regions.
    arrays: Vec<&'a Var>,
    /// The value in each region that holds a size.
    bounds: BTreeMap<usize, i128>,
}

/// A block of C that calls the nest, unless the chosen arguments would make its behaviour undefined.
pub fn call(nest: &Nest, choices: &mut Choices, exact: bool) -> Option<String> {
    let fillings = [(1, Filling::Whole), (6, Filling::Rough), (2, Filling::Special)];
    let filling = if exact { Filling::Whole } else { choices.weighted("filling", &fillings) };
    let has_bound = nest.inputs.iter().any(|(_, role)| matches!(role, Role::Bound));
    let filling = if has_bound && choices.percent("ones", 40) { Filling::Ones } else { filling };
    let (machine, arguments, bounds) = (Machine::new(nest, exact), BTreeMap::new(), BTreeMap::new());
    let mut caller = Caller { nest, choices, filling, machine, arguments, arrays: Vec::new(), bounds };
    caller.choose_inputs()?;
    let mut finished = caller.machine.clone().after(nest)?;
    let mut places = (0..caller.arrays.len()).map(|region| (region, 0)).collect_vec();
    if let Some((guest, place)) = caller.overlap(&finished) {
        places[guest] = place;
        caller.place(guest, place)?;
        finished = caller.machine.clone().after(nest)?;
    }
    Some(caller.text(&finished, &places, exact))
}

impl<'a> Caller<'a> {
    fn add_array(&mut self, input: &'a Var) -> Option<()> {
        let (region, initial) = (self.arrays.len(), Some(self.filling.value(input.ty)));
        self.machine.regions.push(Region { initial, ..Region::default() });
        self.arrays.push(input);
        self.place(region, (region, 0))
    }

    fn place(&mut self, array: usize, (region, offset): (usize, i128)) -> Option<()> {
        let (input, address) = (self.arrays[array], Value::address(region, offset));
        self.machine.point(input, address);
        match self.bounds.get(&array) {
            Some(size) => self.machine.set(address, Value::Known(input.ty.wrap(*size))),
            None => Some(()),
        }
    }

    fn choose_inputs(&mut self) -> Option<()> {
        let sizes: &[i128] =
            self.choices.weighted("sizes", &[(5, &ORDINARY_SIZES[..]), (3, &EDGE_SIZES), (2, &LONG_SIZES)]);
        let odd_strides = self.choices.percent("odd strides", 25);
        for (input, role) in &self.nest.inputs {
            let value = match role {
                Role::Size => self.choices.pick("size", sizes),
                Role::Bound => {
                    self.bounds.insert(self.arrays.len(), self.choices.pick("size", sizes));
                    self.add_array(input)?;
                    continue;
                }
                Role::Stride(length) => self.machine.integer(length).map(|length| self.stride(length, odd_strides))?,
                Role::Number if input.ty.is_float() => {
                    let count = if matches!(self.filling, Filling::Whole | Filling::Ones) { 6 } else { 9 };
                    let number =
                        self.choices.pick("number", &[2.0, 1.0, 0.0, -1.0, 0.5, -3.0, 1.1, -0.3, 1.7][..count]);
                    self.machine.variables[input.id] = Some(Value::float(number));
                    self.arguments.insert(input.id, format!("{number:?}"));
                    continue;
                }
                Role::Number => self.choices.pick("number", &[2, 1, 0, -1, 3]),
                Role::Array(length) => {
                    let length = self.machine.integer(length)?;
                    if let Shape::Grid(declared) = &input.shape {
                        self.machine.integer(declared).filter(|length| (1..1 << 16).contains(length))?;
                    } else if input.shape == Shape::Rows {
                        let (flip, share) = self.choices.weighted("rows", &[(8, (0, 1)), (2, (1, 1)), (1, (0, 2))]);
                        let stride = self.stride(length, odd_strides);
                        self.machine
                            .tables
                            .insert(input.id, Table { first: Value::Known(0), stride, flip, share, rows: 0 });
                    }
                    self.add_array(input)?;
                    continue;
                }
            };
            self.machine.variables[input.id] = Some(Value::Known(input.ty.wrap(value)));
            self.arguments.insert(input.id, value.to_string());
        }
        Some(())
    }

    fn stride(&mut self, length: i128, odd: bool) -> i128 {
        let strides = [length, length + 1, length + 3, length - 1, -length, 0, 1, 1 - length, -length - 2];
        self.choices.pick("stride", &strides[..if odd { strides.len() } else { 3 }])
    }

    /// An array to move, and its new region and offset: on, across or right beside another of its type.
    fn overlap(&mut self, apart: &Machine) -> Option<(usize, (usize, i128))> {
        let kind = |array: usize| (self.arrays[array].ty, self.arrays[array].shape == Shape::Pairs);
        // The interpreter takes the length of a grid's rows from the bound as it is now, and C as it was on entry.
        let has_grid = self.arrays.iter().any(|array| matches!(array.shape, Shape::Grid(_)));
        let may_move = |array| !(has_grid && self.bounds.contains_key(&array));
        let may_host = |array| !self.bounds.contains_key(&array);
        let pairs = (0..self.arrays.len()).cartesian_product(0..self.arrays.len());
        let pairs = pairs.filter(|&(a, b)| a != b && kind(a) == kind(b) && may_host(a) && may_move(b)).collect_vec();
        (!pairs.is_empty() && self.choices.percent("overlap", 35)).then_some(())?;
        let (host, guest) = self.choices.pick("overlapping pair", &pairs);
        let ((first, last), (guest_first, guest_last)) = (apart.regions[host].touched?, apart.regions[guest].touched?);
        let (above, below) = (last - guest_first, first - guest_last);
        let offsets = [0, 1, -1, above, below, above + 1, below - 1, above / 2, below / 2];
        Some((guest, (host, self.choices.pick("offset", &offsets))))
    }

    fn text(mut self, finished: &Machine, places: &[(usize, i128)], exact: bool) -> String {
        let zeros = u8::from(self.choices.percent("zeros", 55));
        let mut lines = vec![format!("begin({:?}, {zeros}, {});", self.filling, u8::from(exact))];
        let span = |region: usize| {
            let cells = self.bounds.keys().map(|bound| places[*bound]).filter(|place| place.0 == region);
            let spans = cells.map(|(_, at)| (at, at)).chain(finished.regions[region].touched);
            spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0, -1))
        };
        let hosts_first = self.arrays.iter().zip(places).enumerate().sorted_by_key(|(at, (_, place))| place.0 != *at);
        for (position, (array, &(region, offset))) in hosts_first {
            let (ty, width, (first, last)) = (array.ty, if array.shape == Shape::Pairs { 2 } else { 1 }, span(region));
            if region == position {
                let (count, at_end) = ((last + 1 - first) * width, self.choices.below("end of the pages", 2));
                lines.push(format!("{ty} *block{region} = block(type_{ty}, {count}, {at_end});"));
            }
            lines.extend(self.bounds.get(&position).map(|size| format!("block{region}[{}] = {size};", offset - first)));
            let start = format!("block{region} + {}", (offset - first) * width);
            let argument = match finished.tables.get(&array.id) {
                Some(Table { stride, flip, share, rows, .. }) => {
                    format!("table({start}, {stride} * (long)sizeof({ty}), {rows}, {flip}, {share})")
                }
                None => format!("(void *)({start})"),
            };
            self.arguments.insert(array.id, argument);
        }
        let (nest, name) = (self.nest, &self.nest.name);
        let argument = |input: &Var| self.arguments[&input.id].clone();
        let structure =
            format!("&(struct {name}){{{}}}", nest.inputs_at(Home::Field).into_iter().map(argument).join(", "));
        lines.extend(
            nest.inputs_at(Home::Global).iter().map(|global| format!("{} = {};", global.name, argument(global))),
        );
        lines.push(format!("{name}({});", print::list(nest.inputs(), structure, argument)));
        lines.push("end();".into());
        format!("    {{\n{}    }}\n", lines.iter().map(|line| format!("        {line}\n")).join(""))
    }
}
