use crate::{in_task, sum_of_tasks, timed, Workload};
use std::sync::atomic::{AtomicU64, AtomicU8, Ordering::Relaxed};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{mpsc, Mutex};
use tokio::task::yield_now;
use tokio::time::{sleep, timeout};

pub const WORKLOADS: &[Workload] = &[
    timed!(spawn),
    timed!("yield", yields),
    timed!(ping_pong),
    timed!(fan_in),
    timed!(mutex),
    timed!("timeout", timeouts),
    ("sleepers", |workers, size| in_task(workers, sleepers(size))),
];

async fn spawn(size: u64) -> u64 {
    let done: &[AtomicU8] = Vec::leak((0..size).map(|_| AtomicU8::new(0)).collect());
    let handles: Vec<_> =
        done.iter().map(|flag| tokio::spawn(async { flag.store(1, Relaxed) })).collect();
    for handle in handles {
        handle.await.unwrap();
    }
    done.iter().map(|flag| u64::from(flag.load(Relaxed))).sum()
}

async fn yields(size: u64) -> u64 {
    sum_of_tasks(100, move |_| async move {
        let mut count = 0;
        while count < size / 100 {
            yield_now().await;
            count += 1;
        }
        count
    })
    .await
}

async fn ping_pong(size: u64) -> u64 {
    let (ping, mut pinged) = mpsc::channel::<u64>(1);
    let (pong, mut ponged) = mpsc::channel(1);
    tokio::spawn(async move {
        while let Some(value) = pinged.recv().await {
            pong.send(value + 1).await.unwrap();
        }
    });
    let mut value = 0;
    for _ in 0..size {
        ping.send(value).await.unwrap();
        value = ponged.recv().await.unwrap();
    }
    value
}

async fn fan_in(size: u64) -> u64 {
    let (sender, mut receiver) = mpsc::channel(1024);
    for sender in vec![sender; 4] {
        tokio::spawn(async move {
            for value in 0..size / 4 {
                sender.send(value).await.unwrap();
            }
        });
    }
    let mut sum = 0;
    while let Some(value) = receiver.recv().await {
        sum += value;
    }
    sum
}

async fn mutex(size: u64) -> u64 {
    let counter = Arc::new(Mutex::new(0));
    sum_of_tasks(100, |_| {
        let counter = counter.clone();
        async move {
            for _ in 0..size / 100 {
                *counter.lock().await += 1;
            }
            0
        }
    })
    .await;
    let total = *counter.lock().await;
    total
}

async fn timeouts(size: u64) -> u64 {
    sum_of_tasks(100, move |_| async move {
        let mut in_time = 0;
        for _ in 0..size / 100 {
            in_time += u64::from(timeout(Duration::from_secs(10), yield_now()).await.is_ok());
        }
        in_time
    })
    .await
}

fn resident_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kibibytes = status.split_whitespace().skip_while(|word| *word != "VmRSS:").nth(1);
    kibibytes.unwrap().parse::<u64>().unwrap() * 1024
}

async fn sleepers(size: u64) -> String {
    static ASLEEP: AtomicU64 = AtomicU64::new(0);
    let before = resident_bytes();
    for _ in 0..size {
        tokio::spawn(async {
            ASLEEP.fetch_add(1, Relaxed);
            sleep(Duration::from_secs(3600)).await;
        });
    }
    while ASLEEP.load(Relaxed) < size {
        sleep(Duration::from_millis(1)).await;
    }
    format!("result={} bytes={}", ASLEEP.load(Relaxed), resident_bytes() - before)
}
