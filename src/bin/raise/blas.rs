//! What the commands say of the BLAS libraries.

use raise::options::Blas;
use raise_blas::{Library, Obstacle};
use raise_passes::library::Choice;

pub fn choice(option: Blas) -> Option<Choice> {
    match option {
        Blas::Auto => Some(Choice::Automatic),
        Blas::Openblas => Some(Choice::Always(Library::OpenBlas)),
        Blas::Mkl => Some(Choice::Always(Library::Mkl)),
        Blas::None => None,
    }
}

/// The file that a program would load here, or else why it would not and what to do.
pub fn find(library: Library) -> Result<String, String> {
    let (name, variable) = (library.name(), library.variable().to_string_lossy());
    let cure = match library {
        Library::OpenBlas => "on Debian, `apt install libopenblas0-pthread`",
        Library::Mkl => "`pip install mkl`, with MKLROOT set to the folder above its `lib`",
    };
    let named = std::env::var_os(&*variable).filter(|file| !file.is_empty());
    match (library.file(), named) {
        (Ok(file), _) => Ok(file.to_string_lossy().into()),
        (Err(Obstacle::Missing), Some(file)) => {
            Err(format!("{variable} names `{}`, which cannot be loaded", file.display()))
        }
        (Err(Obstacle::Missing), None) => {
            Err(format!("{name} was not found; install it ({cure}), or name its file in {variable}"))
        }
        (Err(_), _) => Err(format!(
            "the library that was found is not {name} with support for threads; name another in {variable}"
        )),
    }
}

/// For a file whose kernels call a library that was asked for, and that this machine lacks.
pub fn warning(choice: Choice) -> Option<String> {
    let Choice::Always(library) = choice else { return None };
    Some(format!(
        "generated kernels will run wherever {} is missing, as it is here: {}",
        library.name(),
        find(library).err()?
    ))
}
