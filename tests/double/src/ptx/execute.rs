//! Runs a launch: block after block, and in a block each thread in turn up to the next barrier.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::shadow::{Clock, Shadow, Verdict};
use super::{Access, Instruction, Kernel, LOCAL, Launch, PARAMETERS, SHARED, SHARED_SPACING, Space};
use crate::memory::{DEVICE_OFFSET, Memory, POISON};

/// The first turn of the next launch.
static NEXT_TURN: AtomicU32 = AtomicU32::new(1);

#[derive(Clone)]
struct Thread {
    registers: Vec<u64>,
    local: Vec<u8>,
    next: usize,
}

struct Machine<'a> {
    kernel: &'a Kernel,
    arguments: Vec<u8>,
    global: &'a mut Memory,
    shared: Vec<(Vec<u8>, Shadow)>,
    clock: Clock,
}

pub fn run(launch: &Launch, global: &mut Memory) {
    let kernel = &*launch.kernel;
    let now = NEXT_TURN.load(Relaxed);
    let shared = kernel.shared.iter().map(|&bytes| (vec![POISON; bytes], Shadow::default())).collect();
    let clock = Clock { launch: now, now, ..Clock::default() };
    let mut machine = Machine { kernel, arguments: launch.arguments.clone(), global, shared, clock };

    let mut model = Thread { registers: kernel.registers.clone(), local: vec![POISON; kernel.local_bytes], next: 0 };
    model.registers[6..12]
        .copy_from_slice([launch.block, launch.grid].map(|sizes| sizes.map(u64::from)).as_flattened());
    // Without barriers, each thread ends before the next one starts, and can hand its registers on.
    let has_barriers = kernel.code.iter().any(|instruction| matches!(instruction, Instruction::Barrier));
    let mut threads = vec![model; if has_barriers { launch.threads() as usize } else { 1 }];
    let places: Vec<_> = (0..launch.threads()).map(|index| coordinates(index, launch.block)).collect();
    for block in 0..launch.blocks() {
        machine.run_block(coordinates(block, launch.grid), &places, &mut threads);
    }
    NEXT_TURN.store(machine.clock.now, Relaxed);
}

fn coordinates(index: u64, sizes: [u32; 3]) -> [u64; 3] {
    let [x, y, _] = sizes.map(u64::from);
    [index % x, index / x % y, index / x / y]
}

impl Machine<'_> {
    fn run_block(&mut self, block: [u64; 3], places: &[[u64; 3]], threads: &mut [Thread]) {
        self.clock.block = self.clock.now;
        loop {
            self.clock.phase = self.clock.now;
            let starting = self.clock.phase == self.clock.block;
            let mut first_stop = None;
            for (index, place) in places.iter().enumerate() {
                let thread = &mut threads[index.min(threads.len() - 1)];
                if starting {
                    thread.registers[..6].copy_from_slice([*place, block].as_flattened());
                    thread.local.fill(POISON);
                    thread.next = 0;
                }
                let stop = self.turn(thread).unwrap_or_else(|what| self.fail(thread, what));
                if *first_stop.get_or_insert(stop) != stop {
                    self.fail(thread, "not all threads of the block reach the same barrier");
                }
                self.clock.now = self.clock.now.checked_add(1).unwrap_or_else(|| broken!("too many threads have run"));
            }
            if first_stop.flatten().is_none() {
                return;
            }
        }
    }

    fn fail(&self, thread: &Thread, what: &str) -> ! {
        let (name, line) = (&self.kernel.name, self.kernel.lines[thread.next - 1]);
        let (place, block) = (&thread.registers[..3], &thread.registers[3..6]);
        broken!("in `{name}`, on line {line} of the PTX, thread {place:?} of block {block:?}: {what}")
    }

    /// Runs a thread to its end, or to a barrier, whose place it gives.
    fn turn(&mut self, thread: &mut Thread) -> Verdict<Option<usize>> {
        let (code, registers) = (&self.kernel.code[..], &mut thread.registers[..]);
        let mut next = thread.next;
        let stop = loop {
            let instruction = &code[next];
            next += 1;
            match instruction {
                Instruction::Compute { operation, to, from: [a, b, c] } => {
                    registers[*to as usize] =
                        operation(registers[*a as usize], registers[*b as usize], registers[*c as usize]);
                }
                Instruction::Branch { predicate, when, target } => {
                    if (registers[*predicate as usize] & 1 == 1) == *when {
                        next = registers[*target as usize] as usize;
                    }
                }
                Instruction::Load(access) => match self.load(access, registers, &mut thread.local) {
                    Ok(value) => registers[access.value as usize] = value,
                    Err(what) => break Err(what),
                },
                Instruction::Store(access) => {
                    if let Err(what) = self.store(access, registers, &mut thread.local) {
                        break Err(what);
                    }
                }
                Instruction::Barrier => break Ok(Some(next)),
                Instruction::Exit => break Ok(None),
                Instruction::Trap => break Err("a trap"),
            }
        };
        thread.next = next;
        stop
    }

    #[inline]
    fn load(&mut self, access: &Access, registers: &[u64], local: &mut [u8]) -> Verdict<u64> {
        let Place { space, bytes, watch } = self.locate(access, registers, local)?;
        if let Some((shadow, offset, clock)) = watch {
            match (space, shadow.read(offset, bytes.len(), &clock)?) {
                (Space::Shared, false) => return Err("it reads shared memory that nothing wrote"),
                (Space::ReadOnly, true) => return Err("a read-only load of what this launch wrote"),
                _ => {}
            }
        }
        Ok(access.kind.extend(read(bytes)))
    }

    #[inline]
    fn store(&mut self, access: &Access, registers: &[u64], local: &mut [u8]) -> Verdict {
        let Place { space, bytes, watch } = self.locate(access, registers, local)?;
        if matches!(space, Space::ReadOnly | Space::Parameter) {
            return Err("a store to read-only memory");
        }
        let (old, new) = (read(bytes), registers[access.value as usize]);
        if let Some((shadow, offset, clock)) = watch {
            shadow.write(offset, bytes.len(), access.kind.extend(old ^ new) != 0, &clock)?;
        }
        bytes.copy_from_slice(&new.to_le_bytes()[..bytes.len()]);
        Ok(())
    }

    #[inline(always)]
    fn locate<'a>(&'a mut self, access: &Access, registers: &[u64], local: &'a mut [u8]) -> Verdict<Place<'a>> {
        const OUT_OF_BOUNDS: &str = "an access out of bounds";
        let address = registers[access.base as usize].wrapping_add_signed(access.offset);
        if address & u64::from(access.alignment).wrapping_sub(1) != 0 {
            return Err("a misaligned access");
        }
        let space = match (access.space, address) {
            (Space::Generic, DEVICE_OFFSET..) => Space::Global,
            (Space::Generic, SHARED..) => Space::Shared,
            (Space::Generic, _) => Space::Local,
            (space, _) => space,
        };
        let size = access.kind.bytes();
        let (whole, offset, watch) = match space {
            Space::Parameter => (&mut self.arguments[..], address.wrapping_sub(PARAMETERS) as usize, None),
            Space::Local => (local, address.wrapping_sub(LOCAL) as usize, None),
            Space::Shared => {
                let index = address.wrapping_sub(SHARED) / SHARED_SPACING;
                let (bytes, shadow) = self.shared.get_mut(index as usize).ok_or(OUT_OF_BOUNDS)?;
                let offset = (address % SHARED_SPACING) as usize;
                // Earlier blocks had shared memory of their own.
                (&mut bytes[..], offset, Some((shadow, offset, Clock { launch: self.clock.block, ..self.clock })))
            }
            Space::Global | Space::ReadOnly | Space::Generic => {
                let (allocation, offset) = self.global.find(address, size).ok_or(OUT_OF_BOUNDS)?;
                (allocation.mapping.contents(), offset, Some((&mut allocation.shadow, offset, self.clock)))
            }
        };
        let bytes = whole.get_mut(offset..offset.wrapping_add(size)).ok_or(OUT_OF_BOUNDS)?;
        Ok(Place { space, bytes, watch })
    }
}

/// What an access touches, and where to record it if other threads can touch it too.
struct Place<'a> {
    space: Space,
    bytes: &'a mut [u8],
    watch: Option<(&'a mut Shadow, usize, Clock)>,
}

#[inline]
fn read(bytes: &[u8]) -> u64 {
    match (bytes.first_chunk(), bytes.first_chunk()) {
        (Some(&eight), _) => u64::from_le_bytes(eight),
        (_, Some(&four)) => u32::from_le_bytes(four).into(),
        _ => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}
