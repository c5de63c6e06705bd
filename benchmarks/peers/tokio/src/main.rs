//! Tokio's side of the workloads in benchmarks/README.md.

mod echo;
mod scheduler;

use std::{future::Future, pin::Pin, process::exit, time::Instant};
use tokio::runtime::{Builder, Runtime};

/// Takes the size, and gives the line to print.
type Workload = fn(u64) -> Pin<Box<dyn Future<Output = String> + Send>>;

const WORKLOADS: &[(&str, Workload)] = &[
    ("spawn", |size| Box::pin(timed(scheduler::spawn(size)))),
    ("yield", |size| Box::pin(timed(scheduler::yields(size)))),
    ("ping_pong", |size| Box::pin(timed(scheduler::ping_pong(size)))),
    ("fan_in", |size| Box::pin(timed(scheduler::fan_in(size)))),
    ("mutex", |size| Box::pin(timed(scheduler::mutex(size)))),
    ("timeout", |size| Box::pin(timed(scheduler::timeouts(size)))),
    ("sleepers", |size| Box::pin(scheduler::sleepers(size))),
    ("echo", |port| Box::pin(echo::serve(port as u16))),
];

async fn timed(work: impl Future<Output = u64>) -> String {
    let start = Instant::now();
    let result = work.await;
    format!("result={result} seconds={}", start.elapsed().as_secs_f64())
}

/// One worker gets the single-threaded scheduler, which is the faster.
fn runtime(workers: usize) -> Runtime {
    let mut builder = match workers {
        1 => Builder::new_current_thread(),
        _ => Builder::new_multi_thread(),
    };
    builder.worker_threads(workers).enable_all().build().expect("a runtime")
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if args.is_empty() {
        WORKLOADS.iter().for_each(|(name, _)| println!("{name}"));
        return;
    }
    let (workload, workers, size) = match (WORKLOADS.iter().find(|w| w.0 == args[0]), &args[1..]) {
        (Some((_, workload)), [workers, size]) => (workload, workers, size),
        _ => {
            eprintln!("usage: tokio_bench WORKLOAD WORKERS SIZE");
            exit(2)
        }
    };
    let runtime = runtime(workers.parse().expect("WORKERS is a number"));
    // As a task, the workload spawns into a worker's own queue and not the shared one.
    let root = runtime.spawn(workload(size.parse().expect("SIZE is a number")));
    println!("{}", runtime.block_on(root).expect("the workload ends"));
    exit(0) // Without dropping the tasks that are still asleep.
}
