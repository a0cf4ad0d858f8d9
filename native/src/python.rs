//! `labctl._native`. Its types are in labctl/_native.pyi.

use std::collections::HashMap;
use std::fs::File;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::{array, io};

use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyByteArray, PyDict};

use crate::{analyse, decompressed, Error, Recording, Row, Schedule, Summary, COLUMNS};

pyo3::create_exception!(_native, OtherFormat, PyValueError, "Neither pcap nor pcapng.");

type Columns<'py> = Bound<'py, PyDict>;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::OtherFormat => OtherFormat::new_err(()),
            Error::LinkType(kind) => PyValueError::new_err(format!(
                "its link type is {kind}, which labctl does not read; capture on an Ethernet, \
                 cooked (-i any), raw IP, PPP or loopback interface"
            )),
            Error::TooManyConnections(most) => PyValueError::new_err(format!(
                "it has over {most} connections; pick some with: tcpdump -r FILE -w NEW FILTER"
            )),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            Error::Io(error) => error.into(),
        }
    }
}

fn open(path: &Path) -> io::Result<File> {
    if path == Path::new("-") {
        return io::stdin().as_fd().try_clone_to_owned().map(File::from);
    }
    File::open(path)
}

#[pyfunction]
#[pyo3(signature = (paths, buckets, range_s=None, flows=None, schedule=None))]
fn read(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    buckets: Option<usize>,
    range_s: Option<(f64, f64)>,
    flows: Option<Vec<usize>>,
    schedule: Option<Schedule>,
) -> PyResult<(Summary, Columns<'_>, Columns<'_>)> {
    let (files, recording) =
        (paths.iter().map(|path| open(path)), Recording { buckets, range_s, flows, schedule });
    let go_on = || Python::attach(|py| py.check_signals().is_ok());
    let found = py.detach(|| analyse(files, &recording, go_on))?;
    Ok((found.summary, columns(py, &found.tcp_series)?, columns(py, &found.sctp_series)?))
}

/// Of one flow, whose columns are buffers of doubles as `read` gives them.
#[pyfunction]
fn thinned(
    py: Python<'_>,
    flow: usize,
    series: HashMap<String, PyBackedBytes>,
    buckets: usize,
) -> PyResult<Columns<'_>> {
    let buffers = COLUMNS.map(|name| &series[name]);
    let value = |buffer: &[u8], at: usize| f64::from_ne_bytes(array::from_fn(|i| buffer[at + i]));
    let rows = (0..buffers[0].len()).step_by(8).map(|at| buffers.map(|buffer| value(buffer, at)));
    columns(py, &[(flow, crate::series::thinned(rows, buckets))])
}

#[pyfunction]
fn start_ns(path: PathBuf) -> PyResult<Option<i64>> {
    Ok(crate::start_ns(open(&path)?)?)
}

#[pyfunction]
fn decompress(py: Python<'_>, path: PathBuf, target: PathBuf) -> PyResult<u64> {
    py.detach(|| Ok(io::copy(&mut decompressed(open(&path)?)?, &mut File::create(target)?)?))
}

/// Buffers of doubles, which NumPy takes over without a copy.
fn columns<'py>(py: Python<'py>, series: &[(usize, Vec<Row>)]) -> PyResult<Columns<'py>> {
    let count: usize = series.iter().map(|(_, rows)| rows.len()).sum();
    let column = |value: &dyn Fn(usize, &Row) -> f64| {
        PyByteArray::new_with(py, 8 * count, |buffer| {
            let rows = series.iter().flat_map(|(flow, rows)| rows.iter().map(|row| (*flow, row)));
            for (place, (flow, row)) in buffer.chunks_exact_mut(8).zip(rows) {
                place.copy_from_slice(&value(flow, row).to_ne_bytes());
            }
            Ok(())
        })
    };
    let table = PyDict::new(py);
    table.set_item("flow", column(&|flow, _| flow as f64)?)?;
    for (index, name) in COLUMNS.iter().enumerate() {
        table.set_item(name, column(&|_, row| row[index])?)?;
    }
    Ok(table)
}

#[pyfunction]
fn file_states(py: Python<'_>, folder: PathBuf, ignored: Vec<String>) -> PyResult<Vec<u8>> {
    let mut states = Vec::new();
    py.detach(|| crate::file_states::describe(&folder, &ignored, &mut states))?;
    Ok(states)
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("OtherFormat", module.py().get_type::<OtherFormat>())?;
    module.add_function(wrap_pyfunction!(decompress, module)?)?;
    module.add_function(wrap_pyfunction!(thinned, module)?)?;
    module.add_function(wrap_pyfunction!(start_ns, module)?)?;
    module.add_function(wrap_pyfunction!(file_states, module)?)?;
    module.add_function(wrap_pyfunction!(read, module)?)
}
