use crate::{repeat, timed, Workload};
use std::time::Duration;
use tokio::io::{duplex, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UnixStream};

pub const WORKLOADS: &[Workload] = &[
    timed!("unix", |size| round_trips(size, UnixStream::pair().unwrap())),
    timed!("memory_stream", |size| round_trips(size, duplex(65_536))),
    timed!(connect),
];

async fn round_trips<S>(size: u64, (mut client, mut server): (S, S)) -> u64
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let mut room = [0; 64];
    tokio::spawn(async move {
        for _ in 0..size {
            let count = server.read(&mut room).await.unwrap();
            server.write_all(&room[..count]).await.unwrap();
        }
    });
    repeat!(size, {
        client.write_all(&[1]).await.unwrap();
        let count = client.read(&mut room).await.unwrap();
        u64::from(room[count - 1])
    })
}

async fn connect(size: u64) -> u64 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    repeat!(size, {
        let _client = TcpStream::connect(address).await.unwrap();
        let (server, _) = listener.accept().await.unwrap();
        server.set_linger(Some(Duration::ZERO)).unwrap();
        1
    })
}
