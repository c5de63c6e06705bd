//! What a thread outside the runtime does.

use crate::{leak, repeat, report, threaded_runtime, Workload};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Instant;
use tokio::runtime::Runtime;
use tokio::sync::{mpsc, Notify};

pub const WORKLOADS: &[Workload] = &[
    ("start_stop", start_stop),
    ("submit", |workers, size| from_outside(workers, size, submit)),
    ("blocking_executor", |workers, size| from_outside(workers, size, blocking_executor)),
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

/// Gives so many small jobs to `post`, and waits until they have run.
fn post_and_wait(runtime: &Runtime, size: u64, post: impl Fn(Job)) -> u64 {
    let job = Job { done: leak(AtomicU64::new(0)), last: leak(Notify::new()), size };
    (0..size).for_each(|_| post(job));
    runtime.block_on(job.last.notified());
    job.done.load(SeqCst)
}

#[derive(Clone, Copy)]
struct Job {
    done: &'static AtomicU64,
    last: &'static Notify,
    size: u64,
}

impl Job {
    fn run(self) {
        if self.done.fetch_add(1, SeqCst) + 1 == self.size {
            self.last.notify_one();
        }
    }
}

fn submit(runtime: &Runtime, size: u64) -> u64 {
    post_and_wait(runtime, size, |job| drop(runtime.spawn(async move { job.run() })))
}

fn blocking_executor(runtime: &Runtime, size: u64) -> u64 {
    post_and_wait(runtime, size, |job| drop(runtime.spawn_blocking(move || job.run())))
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
