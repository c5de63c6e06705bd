import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

final class Threads {
  static final Map<String, Main.Workload> WORKLOADS =
      Map.of(
          "spawn", timed(Threads::spawn),
          "ping_pong", timed(Threads::pingPong),
          "sleepers", Threads::sleepers,
          "fit", Threads::fit);

  private static final AtomicInteger asleep = new AtomicInteger();

  private interface Work {
    int run(int size) throws Exception;
  }

  /** Times the second of two runs, so that the just-in-time compiler has done its part. */
  private static Main.Workload timed(Work work) {
    return size -> {
      work.run(size);
      long start = System.nanoTime();
      int result = work.run(size);
      double seconds = (System.nanoTime() - start) / 1e9;
      return "result=" + result + " seconds=" + seconds;
    };
  }

  private static int spawn(int size) throws InterruptedException {
    var done = new byte[size];
    var threads = new Thread[size];
    for (int i = 0; i < size; i++) {
      int index = i;
      threads[i] = Thread.startVirtualThread(() -> done[index] = 1);
    }
    for (var thread : threads) {
      thread.join();
    }
    return IntStream.range(0, size).map(i -> done[i]).sum();
  }

  private static int pingPong(int size) throws InterruptedException {
    var ping = new ArrayBlockingQueue<Integer>(1);
    var pong = new ArrayBlockingQueue<Integer>(1);
    Thread.startVirtualThread(
        new FutureTask<Void>(
            () -> {
              for (int i = 0; i < size; i++) {
                pong.put(ping.take() + 1);
              }
              return null;
            }));
    int value = 0;
    for (int i = 0; i < size; i++) {
      ping.put(value);
      value = pong.take();
    }
    return value;
  }

  /** Returns when {@code count} more threads have begun to sleep. */
  private static void addSleepers(int count) throws InterruptedException {
    int total = asleep.get() + count;
    for (int i = 0; i < count; i++) {
      Thread.startVirtualThread(
          () -> {
            asleep.incrementAndGet();
            LockSupport.parkNanos(Duration.ofHours(1).toNanos());
          });
    }
    while (asleep.get() < total) {
      Thread.sleep(1);
    }
  }

  private static String sleepers(int size) throws Exception {
    long before = residentBytes();
    addSleepers(size);
    return "result=" + asleep + " bytes=" + (residentBytes() - before);
  }

  private static String fit(int mebibytes) throws Exception {
    long limit = residentBytes() + ((long) mebibytes << 20);
    while (residentBytes() < limit) {
      addSleepers(500);
    }
    return "result=" + asleep;
  }

  private static long residentBytes() throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.split("VmRSS:\\s*")[1].split(" ")[0]) * 1024;
  }
}
