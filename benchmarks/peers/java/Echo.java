import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Map;

final class Echo {
  static final Map<String, Main.Workload> WORKLOADS = Map.of("echo", Echo::serve);

  private static String serve(int port) throws IOException {
    var listener = ServerSocketChannel.open().bind(new InetSocketAddress("127.0.0.1", port), 4096);
    System.out.println("listening on 127.0.0.1:" + listener.socket().getLocalPort());
    while (true) {
      var peer = listener.accept();
      Thread.startVirtualThread(() -> echo(peer));
    }
  }

  private static void echo(SocketChannel peer) {
    try (peer) {
      peer.setOption(StandardSocketOptions.TCP_NODELAY, true);
      var buffer = ByteBuffer.allocateDirect(4096);
      while (peer.read(buffer.clear()) > 0) {
        peer.write(buffer.flip());
      }
    } catch (IOException error) {
      System.err.println(error);
    }
  }
}
