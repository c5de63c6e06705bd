//! What a thread outside the runtime does.

use crate::{leak, repeat, report, threaded_runtime, Workload};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Instant;
use tokio::runtime::Runtime;
use tokio::sync::{mpsc, Notify};

pub const WORKLOADS: &[Workload] = &[
    ("start_stop", start_stop),
    ("submit", |workers, size| from_outside(workers, size, submit)),
    ("submit_wait", |workers, size| from_outside(workers, size, submit_wait)),
    ("block_on", |workers, size| from_outside(workers, size, block_on)),
    ("outside_send", |workers, size| from_outside(workers, size, outside_send)),
];

fn from_outside(workers: usize, size: u64, work: fn(&Runtime, u64) -> u64) -> String {
    let runtime = threaded_runtime(workers);
    let start = Instant::now();
    report(work(&runtime, size), start)
}

fn start_stop(workers: usize, size: u64) -> String {
    let start = Instant::now();
    report(repeat!(size, submit_wait(&threaded_runtime(workers), 1)), start)
}

fn submit(runtime: &Runtime, size: u64) -> u64 {
    let (done, last) = (leak(AtomicU64::new(0)), leak(Notify::new()));
    for _ in 0..size {
        runtime.spawn(async move {
            if done.fetch_add(1, SeqCst) + 1 == size {
                last.notify_one();
            }
        });
    }
    runtime.block_on(last.notified());
    done.load(SeqCst)
}

fn submit_wait(runtime: &Runtime, size: u64) -> u64 {
    repeat!(size, runtime.block_on(runtime.spawn(async { 1 })).unwrap())
}

fn block_on(runtime: &Runtime, size: u64) -> u64 {
    repeat!(size, runtime.block_on(async { 1 }))
}

fn outside_send(runtime: &Runtime, size: u64) -> u64 {
    let (sender, mut receiver) = mpsc::channel::<u64>(1024);
    let sum = runtime.spawn(async move { repeat!(size, receiver.recv().await.unwrap()) });
    (0..size).for_each(|value| sender.blocking_send(value).unwrap());
    runtime.block_on(sum).unwrap()
}
