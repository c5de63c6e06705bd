use std::io::Result;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

async fn echo(mut peer: TcpStream, buffer_bytes: usize) -> Result<()> {
    peer.set_nodelay(true)?;
    let mut buffer = Vec::with_capacity(buffer_bytes);
    while peer.read_buf(&mut buffer).await? > 0 {
        peer.write_all(&buffer).await?;
        buffer.clear();
    }
    Ok(())
}

/// Never returns.
pub async fn serve(port: u16, buffer_bytes: usize) -> String {
    let listener = TcpListener::bind(("127.0.0.1", port)).await.expect("bind");
    println!("listening on {}", listener.local_addr().expect("getsockname"));
    loop {
        let (peer, _) = listener.accept().await.expect("accept");
        tokio::spawn(echo(peer, buffer_bytes));
    }
}
