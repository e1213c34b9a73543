//! Chooses the arguments of a call, and lays its arrays out in memory.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::choices::Choices;
use crate::interpret::{Machine, Region, Table, Value};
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
}

impl Filling {
    fn value(self, ty: Type) -> Value {
        match self {
            Self::Whole => Value::float(3.0),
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
}

/// A block of C that calls the nest, unless the chosen arguments would make its behaviour undefined.
pub fn call(nest: &Nest, choices: &mut Choices, exact: bool) -> Option<String> {
    let fillings = [(1, Filling::Whole), (6, Filling::Rough), (2, Filling::Special)];
    let filling = if exact { Filling::Whole } else { choices.weighted("filling", &fillings) };
    let machine = Machine::new(nest, exact);
    let mut caller = Caller { nest, choices, filling, machine, arguments: BTreeMap::new(), arrays: Vec::new() };
    caller.choose_inputs()?;
    let mut finished = caller.machine.clone().after(nest)?;
    let mut places = (0..caller.arrays.len()).map(|region| (region, 0)).collect_vec();
    if let Some((guest, place)) = caller.overlap(&finished) {
        places[guest] = place;
        caller.machine.variables[caller.arrays[guest].id] = Some(Value::address(place.0, place.1));
        finished = caller.machine.clone().after(nest)?;
    }
    Some(caller.text(&finished, &places, exact))
}

impl Caller<'_> {
    fn choose_inputs(&mut self) -> Option<()> {
        let sizes: &[i128] =
            self.choices.weighted("sizes", &[(5, &ORDINARY_SIZES[..]), (3, &EDGE_SIZES), (2, &LONG_SIZES)]);
        let odd_strides = self.choices.percent("odd strides", 25);
        for (input, role) in &self.nest.inputs {
            let value = match role {
                Role::Size => self.choices.pick("size", sizes),
                Role::Stride(length) => self.machine.integer(length).map(|length| self.stride(length, odd_strides))?,
                Role::Number if input.ty.is_float() => {
                    let count = if self.filling == Filling::Whole { 6 } else { 9 };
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
                        self.machine.tables.insert(input.id, Table { stride, flip, share, rows: 0 });
                    }
                    self.machine.variables[input.id] = Some(Value::address(self.arrays.len(), 0));
                    let initial = Some(self.filling.value(input.ty));
                    self.machine.regions.push(Region { initial, ..Region::default() });
                    self.arrays.push(input);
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
        let pairs = (0..self.arrays.len()).tuple_combinations().filter(|(a, b)| kind(*a) == kind(*b)).collect_vec();
        (!pairs.is_empty() && self.choices.percent("overlap", 35)).then_some(())?;
        let (host, guest) = self.choices.pick("overlapping pair", &pairs);
        let ((first, last), (guest_first, guest_last)) = (apart.regions[host].touched?, apart.regions[guest].touched?);
        let (above, below) = (last - guest_first, first - guest_last);
        let offsets = [0, 1, -1, above, below, above + 1, below - 1, above / 2, below / 2];
        Some((guest, (host, self.choices.pick("offset", &offsets))))
    }

    fn text(mut self, finished: &Machine, places: &[(usize, i128)], exact: bool) -> String {
        let mut lines = vec![format!("begin({:?}, {});", self.filling, u8::from(exact))];
        for (position, (array, &(region, offset))) in self.arrays.iter().zip(places).enumerate() {
            let (ty, width) = (array.ty, if array.shape == Shape::Pairs { 2 } else { 1 });
            let (first, last) = finished.regions[region].touched.unwrap_or((0, -1));
            if region == position {
                let (count, at_end) = ((last + 1 - first) * width, self.choices.below("end of the pages", 2));
                lines.push(format!("{ty} *block{region} = block(type_{ty}, {count}, {at_end});"));
            }
            let start = format!("block{region} + {}", (offset - first) * width);
            let argument = match finished.tables.get(&array.id) {
                Some(Table { stride, flip, share, rows }) => {
                    format!("table({start}, {stride} * (long)sizeof({ty}), {rows}, {flip}, {share})")
                }
                None => format!("(void *)({start})"),
            };
            self.arguments.insert(array.id, argument);
        }
        let (nest, name) = (self.nest, &self.nest.name);
        let argument = |input: &Var| match (input.home, &self.arguments[&input.id]) {
            (Home::Pointee, value) => format!("&({}){{{value}}}", input.ty),
            (_, value) => value.clone(),
        };
        let fields = nest.inputs_at(&[Home::Field]).into_iter().map(argument).join(", ");
        let structure = (!fields.is_empty()).then(|| format!("&(struct {name}){{{fields}}}"));
        let own = nest.inputs_at(&[Home::Parameter, Home::Pointee]).into_iter().map(argument);
        let globals = nest.inputs_at(&[Home::Global]);
        lines.extend(globals.iter().map(|global| format!("{} = {};", global.name, argument(global))));
        lines.push(format!("{name}({});", structure.into_iter().chain(own).join(", ")));
        lines.push("end();".into());
        format!("    {{\n{}    }}\n", lines.iter().map(|line| format!("        {line}\n")).join(""))
    }
}
