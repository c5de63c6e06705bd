import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.Map;
import java.util.concurrent.Executors;

final class Crawl {
  static final Map<String, Main.Workload> WORKLOADS = Map.of("crawl", Crawl::run);

  private static HttpClient newClient() {
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .proxy(HttpClient.Builder.NO_PROXY)
        .executor(Executors.newVirtualThreadPerTaskExecutor())
        .build();
  }

  private static String get(HttpClient client, String url) throws Exception {
    var request = HttpRequest.newBuilder(URI.create(url)).build();
    return client.send(request, BodyHandlers.ofString()).body();
  }

  private static long visit(HttpClient client, String url) throws Exception {
    String page = get(client, url);
    return Long.parseLong(page.substring(0, page.indexOf(' '))) + page.length();
  }

  private static long crawl(HttpClient client, String site, String index) throws Exception {
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      var paths = get(client, site + index).lines();
      long sum = 0;
      for (var page : paths.map(path -> threads.submit(() -> visit(client, site + path))).toList()) {
        sum += page.get();
      }
      return sum;
    }
  }

  private static String run(int size) throws Exception {
    try (var warmUp = newClient()) {
      for (int round = 0; round < 3; round++) {
        crawl(warmUp, System.getenv("WARM_UP_SITE"), "/quick/index/" + Math.min(size, 1000));
      }
    }
    var client = newClient();
    var input = new BufferedReader(new InputStreamReader(System.in));
    System.out.println("ready");
    String site = input.readLine();
    long start = System.nanoTime();
    long sum = crawl(client, site, "/slow/index/" + size);
    System.out.println("result=" + sum + " seconds=" + (System.nanoTime() - start) / 1e9);
    input.read();
    return "";
  }
}
