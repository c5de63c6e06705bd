//! Tokio's side of the workloads in benchmarks/README.md.

mod echo;
mod outside;
mod scheduler;
mod streams;
mod sync;
mod tasks;

use std::{future::Future, mem::ManuallyDrop, process::exit, time::Instant};
use tokio::runtime::{Builder, Runtime};

/// A name, and a function of the workers and the size that gives the line to print.
type Workload = (&'static str, fn(usize, u64) -> String);

const ECHO: &[Workload] = &[
    ("echo", |workers, port| in_task(workers, echo::serve(port as u16, 4096))),
    ("echo_large", |workers, port| in_task(workers, echo::serve(port as u16, 65_536))),
];

const TABLES: &[&[Workload]] = &[
    ECHO,
    outside::WORKLOADS,
    scheduler::WORKLOADS,
    streams::WORKLOADS,
    sync::WORKLOADS,
    tasks::WORKLOADS,
];

/// The workload that times an async function of the size, by default under the function's name.
#[macro_export]
macro_rules! timed {
    ($work:ident) => {
        timed!(stringify!($work), $work)
    };
    ($name:expr, $work:expr) => {
        ($name, |workers, size| {
            $crate::in_task(workers, async move {
                let start = std::time::Instant::now();
                $crate::report($work(size).await, start)
            })
        })
    };
}

/// Awaits an expression so many times, and adds up its values.
#[macro_export]
macro_rules! repeat {
    ($times:expr, $step:expr) => {{
        let mut sum = 0u64;
        for _ in 0..$times {
            sum += $step;
        }
        sum
    }};
}

fn report(result: u64, start: Instant) -> String {
    format!("result={result} seconds={}", start.elapsed().as_secs_f64())
}

/// Runs so many tasks, and adds up what they return.
async fn sum_of_tasks<F>(count: u64, task: impl FnMut(u64) -> F) -> u64
where
    F: Future<Output = u64> + Send + 'static,
{
    let handles: Vec<_> = (0..count).map(task).map(tokio::spawn).collect();
    let mut sum = 0;
    for handle in handles {
        sum += handle.await.unwrap();
    }
    sum
}

/// Lets tasks borrow a value, which spares them a reference count.
fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn threaded_runtime(workers: usize) -> Runtime {
    Builder::new_multi_thread().worker_threads(workers).enable_all().build().expect("a runtime")
}

/// As a task, the work spawns into a worker's own queue and not the shared one. One worker gets the
/// single-threaded scheduler, which is the faster. Tasks that are still asleep are not dropped.
fn in_task(workers: usize, work: impl Future<Output = String> + Send + 'static) -> String {
    let runtime = ManuallyDrop::new(match workers {
        1 => Builder::new_current_thread().enable_all().build().expect("a runtime"),
        _ => threaded_runtime(workers),
    });
    runtime.block_on(runtime.spawn(work)).expect("the workload ends")
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let mut workloads = TABLES.iter().copied().flatten();
    if args.is_empty() {
        workloads.for_each(|(name, _)| println!("{name}"));
        return;
    }
    let (workload, workers, size) = match (workloads.find(|w| w.0 == args[0]), &args[1..]) {
        (Some((_, workload)), [workers, size]) => (workload, workers, size),
        _ => {
            eprintln!("usage: tokio_bench WORKLOAD WORKERS SIZE");
            exit(2)
        }
    };
    let workers = workers.parse().expect("WORKERS is a number");
    println!("{}", workload(workers, size.parse().expect("SIZE is a number")));
}
