//! Gathers the folders that a wheel carries inside the package; see pyproject.toml.

use std::path::Path;
use std::{env, fs, io};

const FOLDERS: [&str; 5] = ["experiments", "inventories", "kernels", "playbooks", "programs"];

fn main() -> io::Result<()> {
    let shipped = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("_shipped");
    if shipped.exists() {
        fs::remove_dir_all(&shipped)?;
    }
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed=../{folder}");
        copy(&Path::new("..").join(folder), &shipped.join(folder))?;
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_file() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if name != "__pycache__" {
            copy(&from.join(&name), &to.join(&name))?;
        }
    }
    Ok(())
}
