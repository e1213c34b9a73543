//! The program's command line and environment.

use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Release;
use std::{env, fs, ptr};

use crate::description::Description;
use crate::error::{Error, Result, counted};

const MOST_THREADS: usize = 1024;

const FLAGS: &str = "\
  -i FILE    The file that the source reads
  -d PREFIX  Goes before the names of files that sources open themselves
  -w FILE    The file that the writer fills, or else the display, with planar frames
  -o FILE    A reference to compare the output with
  -l COUNT   How many times the source reads its file: once, or without end if -f is given
  -f COUNT   Stop after this many frames
  -n         No display. There is never a window, and -w still gets its frames
  -m FILE    An XCF file that maps actors to threads and the GPU, or a BXDF file of buffer sizes
  -c COUNT   The most threads to use, like RAISE_NUM_THREADS
  -v LEVEL   Print each actor's time, like RAISE_STATS=1
  -h         Print this
";

#[derive(Default)]
pub struct Options {
    pub input: Option<PathBuf>,
    pub directory: Option<PathBuf>,
    pub written: Option<PathBuf>,
    pub reference: Option<PathBuf>,
    /// Without a count there is no limit.
    pub loops: Option<usize>,
    pub frames: Option<usize>,
    pub has_no_display: bool,
    pub mappings: Vec<PathBuf>,
    pub threads: Option<usize>,
    pub wants_stats: bool,
    /// One for each of the network's ports.
    pub files: Vec<PathBuf>,
}

/// # Safety
/// `argv` is null, or holds `argc` strings.
pub unsafe fn arguments(argc: c_int, argv: *const *const c_char) -> Vec<OsString> {
    let count = if argv.is_null() { 0 } else { argc.max(0) as usize };
    // SAFETY: the caller's promise.
    (0..count).map(|index| OsStr::from_bytes(unsafe { CStr::from_ptr(*argv.add(index)) }.to_bytes()).into()).collect()
}

impl Options {
    /// The first argument is the program's name. Flags are read as `getopt` reads them.
    pub fn parse(arguments: &[OsString], network: &Description, takes_files: bool) -> Result<Self> {
        let threads = env::var("RAISE_NUM_THREADS").ok().and_then(|text| text.trim().parse().ok());
        let wants_stats = env::var_os("RAISE_STATS").is_some_and(|value| !value.is_empty() && value != "0");
        let mut options = Self { threads, wants_stats, loops: Some(1), ..Self::default() };
        let ports: Vec<&str> = (network.inputs.list.iter().chain(&network.outputs.list))
            .filter_map(|port| takes_files.then_some(port.name.as_str()))
            .collect();
        let help = || Error::Help(help(arguments, network, &ports));
        let (mut rest, mut has_loops) = (arguments.iter().skip(1), false);
        while let Some(argument) = rest.next() {
            let mut flags = match argument.as_bytes() {
                b"--help" => return Err(help()),
                b"--" => {
                    options.files.extend(rest.by_ref().map(PathBuf::from));
                    break;
                }
                [b'-', b'-', ..] => return Err(Error::Usage(format!("there is no flag {}", argument.display()))),
                [b'-', flags @ ..] if !flags.is_empty() => flags,
                _ => {
                    options.files.push(argument.into());
                    continue;
                }
            };
            while let Some(&flag) = flags.split_off_first() {
                has_loops |= flag == b'l';
                if flag == b'h' {
                    return Err(help());
                }
                options.set(flag as char, || match std::mem::take(&mut flags) {
                    [] => rest.next().cloned().ok_or_else(|| Error::Usage(format!("-{} needs a value", flag as char))),
                    joined => Ok(OsStr::from_bytes(joined).into()),
                })?;
            }
        }
        if options.frames.is_some() && !has_loops {
            options.loops = None;
        }
        options.threads = options.threads.filter(|&count| count > 0).map(|count| count.min(MOST_THREADS));
        match (&options.files[..], ports.len()) {
            (files, count) if files.len() == count => options.spare_inputs(network.inputs.list.len()).map(|()| options),
            ([first, ..], 0) => Err(Error::Usage(format!("unexpected argument {}", first.display()))),
            (files, count) => {
                let (wanted, names) = (counted(count, "file"), ports.join(", "));
                Err(Error::Usage(format!("expected {wanted}, for {names}, and got {}", files.len())))
            }
        }
    }

    /// Refuses to write a file that is also read, which opening it would empty. The first `inputs` files are read.
    fn spare_inputs(&self, inputs: usize) -> Result<()> {
        let identity = |path: &Path, standard: &str| {
            let file = fs::metadata(if path.as_os_str() == "-" { Path::new(standard) } else { path }).ok()?;
            file.is_file().then(|| (file.dev(), file.ino()))
        };
        let (read, written) = self.files.split_at(inputs.min(self.files.len()));
        let read = read.iter().chain(&self.input).chain(&self.reference).chain(&self.mappings);
        let read: Vec<_> = read.filter_map(|path| identity(path, "/dev/stdin")).collect();
        let is_read = |path: &&PathBuf| identity(path, "/dev/stdout").is_some_and(|file| read.contains(&file));
        let clash = written.iter().chain(&self.written).find(is_read);
        clash.map_or(Ok(()), |path| Err(Error::Usage(format!("{} is both an input and an output", path.display()))))
    }

    fn set(&mut self, flag: char, mut value: impl FnMut() -> Result<OsString>) -> Result<()> {
        // Orcc's programs take -1 for no limit.
        let count = |text: OsString| match text.to_str().and_then(|text| text.parse::<i32>().ok()) {
            Some(count @ -1..) => Ok(usize::try_from(count).ok()),
            _ => Err(Error::Usage(format!("-{flag} needs a count, not {text:?}"))),
        };
        match flag {
            'i' => self.input = Some(value()?.into()),
            'd' => self.directory = Some(value()?.into()),
            'w' => self.written = Some(value()?.into()),
            'o' => self.reference = Some(value()?.into()),
            'l' => self.loops = count(value()?)?,
            'f' => self.frames = count(value()?)?,
            'n' => self.has_no_display = true,
            'm' => self.mappings.push(value()?.into()),
            'c' => self.threads = count(value()?)?,
            'v' => self.wants_stats = count(value()?)? != Some(0),
            // Orcc's choices of how and when to map actors, which is automatic here.
            'a' => {}
            'r' | 's' => drop(value()?),
            _ => return Err(Error::Usage(format!("there is no flag -{flag}"))),
        }
        Ok(())
    }

    /// Orcc's displays give their frames to a native only if this is not zero.
    pub fn display_flags(&self) -> u8 {
        const READY_AND_ENABLED: u8 = 3;
        if self.has_no_display && self.written.is_none() { 0 } else { READY_AND_ENABLED }
    }

    /// Shows the flags to the user's C, which may keep the pointers for ever.
    pub fn publish(&self) {
        let text = |path: &Option<PathBuf>| {
            let text = path.as_ref().and_then(|path| CString::new(path.as_os_str().as_bytes()).ok());
            text.map_or(ptr::null_mut(), CString::into_raw)
        };
        let files = [&self.input, &self.directory, &self.written, &self.reference].map(text);
        let counts = [self.loops, self.frames].map(|count| count.map_or(-1, |count| count as c_int));
        let shown = ForeignOptions { files, counts, display_flags: self.display_flags() };
        FOREIGN_OPTIONS.store(Box::into_raw(Box::new(shown)), Release);
    }
}

/// `options_t` of `include/options.h`.
#[repr(C)]
struct ForeignOptions {
    files: [*mut c_char; 4],
    counts: [c_int; 2],
    display_flags: u8,
}

#[unsafe(export_name = "__raise1_dpn_options")]
static FOREIGN_OPTIONS: AtomicPtr<ForeignOptions> = AtomicPtr::new(ptr::null_mut());

fn help(arguments: &[OsString], network: &Description, ports: &[&str]) -> String {
    let program = arguments.first().map_or(network.name.as_str().into(), |name| name.to_string_lossy());
    let names: String = ports.iter().map(|port| format!(" {port}")).collect();
    let mut text = format!("Runs the network {}.\n\nUsage: {program} [FLAGS]{names}\n\n", network.name);
    if !ports.is_empty() {
        text += "Each port takes a file of raw little-endian tokens, or - for a standard stream.\n";
        for (verb, side) in [("Read", &network.inputs), ("Written", &network.outputs)] {
            for port in &side.list {
                text += &format!("  {:<10} {verb}, {} a token\n", port.name, counted(port.token, "byte"));
            }
        }
        text += "\n";
    }
    text + "Flags:\n  " + FLAGS
}
