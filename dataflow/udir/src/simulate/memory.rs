//! Objects, whose bounds are checked, in banks that each serve one access in a cycle.

use raise_scop::Type;

use crate::error::Fault;
use crate::graph::{Graph, MOST_MEMORY};
use crate::value::{address_of, split_address, wrap};

const MOST_OBJECTS: usize = 1 << 22;
/// Consecutive words lie in consecutive banks.
const WORD_BYTES: usize = 4;

pub struct Memory {
    objects: Vec<Vec<u8>>,
    /// Of the first objects, each with the type by which it is shown afterwards.
    names: Vec<(String, Option<Type>)>,
    allocated: usize,
    /// The first cycle in which each is free.
    banks: Vec<u64>,
}

#[inline]
pub fn decode(ty: Type, bytes: &[u8]) -> u64 {
    wrap(ty, bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
}

impl Memory {
    pub fn new(graph: &Graph, banks: usize) -> Self {
        let mut memory = Self { objects: Vec::new(), names: Vec::new(), allocated: 0, banks: vec![0; banks.max(1)] };
        for object in &graph.objects {
            let mut bytes = vec![0; object.size];
            bytes[..object.data.len()].copy_from_slice(&object.data);
            memory.add(object.name.clone(), object.element, bytes);
        }
        memory
    }

    pub fn add(&mut self, name: String, element: Option<Type>, bytes: Vec<u8>) -> u64 {
        self.names.push((name, element));
        self.objects.push(bytes);
        address_of(self.objects.len() - 1)
    }

    pub fn allocate(&mut self, address: u64, bytes: u64) -> Result<u64, Fault> {
        let (number, offset) = if address == 0 { (self.objects.len(), 0) } else { split_address(address) };
        self.objects.extend((address == 0).then(Vec::new));
        let object = self.objects.get_mut(number).filter(|_| offset == 0).ok_or(Fault::Stray(address))?;
        self.allocated = self.allocated.saturating_sub(object.len()).saturating_add(bytes as usize);
        if self.allocated > MOST_MEMORY || number >= MOST_OBJECTS {
            return Err(Fault::Memory);
        } else if object.len() != bytes as usize {
            let old = std::mem::replace(object, vec![0; bytes as usize]);
            object.iter_mut().zip(old).for_each(|(new, old)| *new = old);
        }
        Ok(address_of(number))
    }

    /// The bytes of a value, and the cycles that the access waits for its banks.
    #[inline]
    pub fn access(&mut self, address: u64, ty: Type, now: u64) -> Result<(&mut [u8], u64), Fault> {
        let ((number, offset), bytes) = (split_address(address), ty.size() as usize);
        let object = self.objects.get_mut(number).ok_or(Fault::Stray(address))?;
        let size = object.len();
        let Some(value) = object.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..bytes)) else {
            let object = self.names.get(number).map_or("allocated memory", |(name, _)| name).into();
            return Err(Fault::OutOfBounds { object, offset, bytes, size });
        };
        let mut served = now;
        for word in offset as usize / WORD_BYTES..(offset as usize + bytes).div_ceil(WORD_BYTES) {
            let count = self.banks.len();
            let free = &mut self.banks[(number + word) % count];
            *free = now.max(*free) + 1;
            served = served.max(*free - 1);
        }
        Ok((value, served - now))
    }

    pub fn into_lasting(self) -> Vec<(String, Type, Vec<u8>)> {
        self.names.into_iter().zip(self.objects).filter_map(|((name, ty), bytes)| Some((name, ty?, bytes))).collect()
    }
}
