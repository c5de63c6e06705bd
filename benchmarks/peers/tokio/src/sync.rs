use crate::{leak, repeat, sum_of_tasks, timed, Workload};
use std::time::Duration;
use tokio::sync::{self, mpsc, Barrier, Notify, OnceCell, RwLock, Semaphore};
use tokio::task::yield_now;
use tokio::time::sleep;
use tokio::{select, spawn};

pub const WORKLOADS: &[Workload] = &[
    timed!(semaphore),
    timed!(shared_mutex),
    timed!(event),
    timed!(barrier),
    timed!(once),
    timed!(unbounded),
    timed!(try_send),
    timed!(closed_send),
    timed!("select", select_of_two),
    timed!(select_timeout),
    timed!(oneshot),
    timed!(watch),
];

async fn semaphore(size: u64) -> u64 {
    let permits = leak(Semaphore::new(10));
    sum_of_tasks(100, |_| async move {
        repeat!(size / 100, {
            let _held = permits.acquire().await.unwrap();
            yield_now().await;
            1
        })
    })
    .await
}

async fn shared_mutex(size: u64) -> u64 {
    let written = leak(RwLock::new(0));
    let read = sum_of_tasks(100, |_| async move {
        let mut reads = 0;
        for i in 0..size / 100 {
            match i % 10 {
                0 => *written.write().await += 1,
                _ => reads += u64::from(*written.read().await > 0),
            }
        }
        reads
    });
    read.await + *written.read().await
}

async fn event(size: u64) -> u64 {
    let turns = leak([Notify::new(), Notify::new()]);
    turns[0].notify_one();
    sum_of_tasks(2, |player| async move {
        repeat!(size / 2, {
            turns[player as usize].notified().await;
            turns[1 - player as usize].notify_one();
            1
        })
    })
    .await
}

async fn barrier(size: u64) -> u64 {
    let round = leak(Barrier::new(100));
    let leads = |_| async move { repeat!(size / 100, u64::from(round.wait().await.is_leader())) };
    100 * sum_of_tasks(100, leads).await
}

async fn once(size: u64) -> u64 {
    let value = leak(OnceCell::<u64>::new());
    let read = |_| async move { repeat!(size / 100, *value.get_or_init(|| async { 1 }).await) };
    sum_of_tasks(100, read).await
}

async fn unbounded(size: u64) -> u64 {
    let (sender, mut receiver) = mpsc::unbounded_channel::<u64>();
    spawn(async move { (0..size).for_each(|_| sender.send(1).unwrap()) });
    repeat!(size, receiver.recv().await.unwrap())
}

async fn try_send(size: u64) -> u64 {
    let (sender, mut receiver) = mpsc::channel::<u64>(1);
    repeat!(size, sender.try_send(1).map_or(0, |()| receiver.try_recv().unwrap()))
}

async fn closed_send(size: u64) -> u64 {
    let (sender, _) = mpsc::channel::<u64>(1);
    repeat!(size, u64::from(sender.send(1).await.is_err()))
}

/// Gives the receiver of a task that sends so many ones. The channel stays open.
fn ones(capacity: usize, count: u64) -> mpsc::Receiver<u64> {
    let (sender, receiver) = mpsc::channel(capacity);
    let sender = leak(sender);
    spawn(async move { repeat!(count, u64::from(sender.send(1).await.is_ok())) });
    receiver
}

async fn select_of_two(size: u64) -> u64 {
    let (mut left, mut right) = (ones(64, size / 2), ones(64, size / 2));
    repeat!(size, select! { value = left.recv() => value, value = right.recv() => value }.unwrap())
}

async fn select_timeout(size: u64) -> u64 {
    let (mut values, limit) = (ones(1, size), Duration::from_secs(10));
    repeat!(size, select! { value = values.recv() => value.unwrap(), () = sleep(limit) => 0 })
}

async fn oneshot(size: u64) -> u64 {
    repeat!(size, {
        let (sender, receiver) = sync::oneshot::channel::<u64>();
        sender.send(1).unwrap();
        receiver.await.unwrap()
    })
}

async fn watch(size: u64) -> u64 {
    let boards = leak([sync::watch::channel(0).0, sync::watch::channel(0).0]);
    let mut readers = vec![boards[1].subscribe(), boards[0].subscribe()];
    boards[0].send_replace(0);
    sum_of_tasks(2, |player| {
        let mut reader = readers.pop().unwrap();
        async move {
            repeat!(size / 2, {
                reader.changed().await.unwrap();
                let seen: u64 = *reader.borrow();
                boards[1 - player as usize].send_replace(seen + 1);
                0
            })
        }
    })
    .await;
    let last = *boards[0].borrow();
    last
}
