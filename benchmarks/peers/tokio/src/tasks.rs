use crate::{in_task, leak, repeat, report, sum_of_tasks, timed, Workload};
use std::sync::atomic::{compiler_fence, AtomicU64, AtomicU8, Ordering::*};
use std::time::{Duration, Instant};
use tokio::task::{spawn_blocking, yield_now};
use tokio::time::{interval_at, sleep, timeout, timeout_at};
use tokio::{join, select, spawn, task_local};

pub const WORKLOADS: &[Workload] = &[
    timed!(local_bind),
    timed!(local_read),
    timed!("join", join_two),
    timed!(scope),
    ("cancel", |workers, size| in_task(workers, cancel(size))),
    timed!(cancel_one),
    timed!(race),
    timed!(for_each),
    timed!(blocking),
    timed!(blocking_many),
    timed!(timers),
    timed!(expire),
    timed!(short_sleep),
    timed!(deadline),
    timed!(interval),
];

const HOUR: Duration = Duration::from_secs(3600);

task_local! {
    static LOCAL: u64;
}

async fn read_local(times: u64) -> u64 {
    repeat!(times, {
        compiler_fence(SeqCst); // Keeps the read in the loop.
        LOCAL.get()
    })
}

async fn local_bind(size: u64) -> u64 {
    repeat!(size, LOCAL.scope(1, read_local(1)).await)
}

async fn local_read(size: u64) -> u64 {
    LOCAL.scope(1, read_local(size)).await
}

async fn one_after_a_yield() -> u64 {
    yield_now().await;
    1
}

async fn join_two(size: u64) -> u64 {
    repeat!(size, {
        let (first, second) = join!(one_after_a_yield(), one_after_a_yield());
        first * second
    })
}

async fn scope(size: u64) -> u64 {
    repeat!(size, spawn(async { 1 }).await.unwrap())
}

async fn cancel(size: u64) -> String {
    let begun = leak(AtomicU64::new(0));
    let sleeper = || async {
        begun.fetch_add(1, SeqCst);
        sleep(HOUR).await
    };
    let handles: Vec<_> = (0..size).map(|_| spawn(sleeper())).collect();
    while begun.load(SeqCst) < size {
        yield_now().await;
    }
    let start = Instant::now();
    handles.iter().for_each(|handle| handle.abort());
    let mut cancelled = 0;
    for handle in handles {
        cancelled += u64::from(handle.await.is_err());
    }
    report(cancelled, start)
}

async fn cancel_one(size: u64) -> u64 {
    repeat!(size, {
        let sleeper = spawn(sleep(HOUR));
        yield_now().await;
        sleeper.abort();
        u64::from(sleeper.await.is_err())
    })
}

async fn race(size: u64) -> u64 {
    repeat!(size, select! { () = sleep(HOUR) => 0, one = one_after_a_yield() => one })
}

async fn for_each(size: u64) -> u64 {
    let done: &[AtomicU8] = Vec::leak((0..size).map(|_| AtomicU8::new(0)).collect());
    let next = leak(AtomicU64::new(0));
    sum_of_tasks(16, |_| async move {
        while let Some(byte) = done.get(next.fetch_add(1, Relaxed) as usize) {
            byte.store(one_after_a_yield().await as u8, Relaxed);
        }
        0
    })
    .await;
    done.iter().map(|byte| u64::from(byte.load(Relaxed))).sum()
}

async fn blocking(size: u64) -> u64 {
    repeat!(size, spawn_blocking(|| 1).await.unwrap())
}

async fn blocking_many(size: u64) -> u64 {
    sum_of_tasks(100, |_| blocking(size / 100)).await
}

async fn timers(size: u64) -> u64 {
    sum_of_tasks(size, |i| async move {
        sleep(Duration::from_micros(i * 7919 % 10_000)).await;
        1
    })
    .await
}

async fn expire(size: u64) -> u64 {
    let limit = Duration::from_millis(1);
    sum_of_tasks(size, |_| async move { timeout(limit, sleep(HOUR)).await.is_err().into() }).await
}

async fn short_sleep(size: u64) -> u64 {
    let length = Duration::from_micros(100);
    repeat!(size, {
        let start = Instant::now();
        sleep(length).await;
        u64::from(start.elapsed() >= length)
    })
}

async fn deadline(size: u64) -> u64 {
    let later = tokio::time::Instant::now() + HOUR;
    repeat!(size, timeout_at(later, async { 1 }).await.unwrap())
}

async fn interval(size: u64) -> u64 {
    let first = tokio::time::Instant::now() - Duration::from_secs(10);
    let mut ticks = interval_at(first, Duration::from_micros(1));
    for _ in 0..size {
        ticks.tick().await;
    }
    (ticks.tick().await - first).as_micros() as u64
}
