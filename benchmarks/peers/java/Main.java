import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.FutureTask;

/** Java's side of the workloads in benchmarks/README.md, on virtual threads. */
public final class Main {
  /** Takes the size, and gives the line to print. */
  interface Workload {
    String run(int size) throws Exception;
  }

  public static void main(String[] args) throws Exception {
    Map<String, Workload> workloads = new TreeMap<>();
    workloads.putAll(Crawl.WORKLOADS);
    workloads.putAll(Echo.WORKLOADS);
    workloads.putAll(Threads.WORKLOADS);

    if (args.length == 0) {
      workloads.keySet().forEach(System.out::println);
      return;
    }
    if (args.length != 3 || !workloads.containsKey(args[0])) {
      System.err.println("usage: Main WORKLOAD WORKERS SIZE");
      System.exit(2);
    }
    System.setProperty("jdk.virtualThreadScheduler.parallelism", args[1]);
    var root = new FutureTask<>(() -> workloads.get(args[0]).run(Integer.parseInt(args[2])));
    Thread.startVirtualThread(root);
    System.out.println(root.get());
  }
}
