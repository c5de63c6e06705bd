#include "support/streams.hpp"

#include <whorl/io/command.hpp>
#include <whorl/io/copy.hpp>
#include <whorl/io/memory_stream.hpp>
#include <whorl/io/pipe.hpp>

#include "support/interruption.hpp"

#include <sys/wait.h>

#include <csignal>

namespace whorl::test {
namespace {

using io::command;
using io::stdio;

static_assert(io::stream<io::child_process>);
static_assert(io::readable_stream<io::descriptor> && io::writable_stream<io::descriptor>);

/// Running or not yet reaped.
bool has_children() {
  siginfo_t news{};
  return ::waitid(P_ALL, 0, &news, WEXITED | WNOHANG | WNOWAIT) == 0;
}

TEST_CASE("a child gets its arguments, directory and environment exactly as they are") {
  const scratch_folder folder;
  const auto output_of = [](const command& wanted) { return run(wanted.run()).output; };
  CHECK(output_of(command{"printf", "[%s]", "a b", "$HOME; `id` *", ""}) ==
        "[a b][$HOME; `id` *][]");
  CHECK(output_of(command{"pwd", "-P"}.directory(folder.path())) ==
        canonical(folder.path()).string() + "\n");
  CHECK(output_of(command{"env"}.clear_environment().environment("A", "x=y z")) == "A=x=y z\n");
  CHECK_FALSE(output_of(command{"printenv", "PATH"}).empty());
  CHECK(output_of(command{"printenv", "PATH"}.environment("PATH", std::nullopt)).empty());
  CHECK(output_of(command{"sh", "-c", "echo 1; echo 2 >&2"}.errors(stdio::output)) == "1\n2\n");
  CHECK(output_of(command{"sh", "-c", "printf ' ' >&2"}.errors(io::stdio_from(1))).empty());
  CHECK(output_of(command{"echo", "lost"}.output(stdio::null)).empty());
  CHECK_THROWS_AS(io::stdio_from(-1), usage_error);

  const unique_fd careless{::dup2(STDERR_FILENO, 99)};
  CHECK(output_of(command{"ls", "/proc/self/fd"}) == "0\n1\n2\n3\n");
}

TEST_CASE("run gives the status and both streams, however much goes each way") {
  const std::string text = patterned(1'000'000);
  const auto both = run(each_worker_count(), command{"tee", "/dev/stderr"}.run(text));
  CHECK((both.status.success() && both.output == text && both.errors == text));
  CHECK(run(command{"sh", "-c", "exit 3"}.run(text)).status.code == 3);
  const io::exit_status killed = run(command{"sh", "-c", "kill -PIPE $$"}.run()).status;
  CHECK((!killed.code && killed.signal == SIGPIPE));
}

TEST_CASE("a program that cannot be run, or that says too much, is an error that names it") {
  const scratch_folder folder;
  put_contents(folder / "script", "echo only a shell would run this");
  std::filesystem::permissions(folder / "script", std::filesystem::perms::owner_all);
  CHECK(message_thrown_by([] { run(command{"no-such-program"}.run()); }) ==
        "start no-such-program: No such file or directory");
  CHECK(run(as_result(command{folder / "script"}.run())).error() ==
        std::errc::executable_format_error);
  CHECK(run(as_result(command{"true", std::string{"a\0b", 3}}.run())).error() ==
        std::errc::invalid_argument);
  CHECK(message_thrown_by([] {
          run(command{"yes"}.run("", 100'000));
        }).starts_with("read the output of yes: more than 100000 bytes"));
  CHECK_FALSE(has_children());
}

TEST_CASE("a child is a stream that can be relayed to") {
  runtime rt;
  auto child = rt.block_on(command{"sort"}.input(stdio::pipe).output(stdio::pipe).spawn());
  auto ends = io::memory_stream::pair();
  rt.block_on(ends.first.write_all("b\na\n"));
  ends.first.shutdown_write();
  rt.block_on(io::relay(ends.second, child));
  CHECK(rt.block_on(read_to_end(ends.first)) == "a\nb\n");
  CHECK(rt.block_on(child.wait()).success());
  CHECK(rt.block_on(child.wait()).success());
}

TEST_CASE("cancelling a wait ends the child, by force if it ignores SIGTERM, and reaps it") {
  const bool is_stubborn = GENERATE(false, true);
  command sleeper{"sh", "-c", "trap \"$0\" TERM; echo; exec sleep 50", is_stubborn ? "" : "-"};
  sleeper.output(stdio::pipe).grace_period(is_stubborn ? 20ms : 50s);
  runtime rt;
  io::child_process child = rt.block_on(sleeper.spawn());
  rt.block_on(receive_all(child.output(), 1));
  CHECK(rt.block_on(as_result(with_timeout(5ms, child.wait()))).error() == std::errc::timed_out);
  CHECK_FALSE(has_children());
  CHECK(rt.block_on(child.wait()).signal == (is_stubborn ? SIGKILL : SIGTERM));
}

TEST_CASE("ending a child that leads a group ends its children too") {
  runtime rt;
  io::child_process child = rt.block_on(command{"sh", "-c", "trap '' TERM; sleep 70 & echo; wait"}
                                            .output(stdio::pipe)
                                            .grace_period(1ms)
                                            .own_process_group()
                                            .spawn());
  rt.block_on(receive_all(child.output(), 1));
  rt.block_on(child.terminate());
  // The pipe ends only once the grandchild, which has it too, is gone.
  CHECK(rt.block_on(read_to_end(child)).empty());
}

TEST_CASE("a child can be signalled, and one that is assigned over is killed and reaped") {
  command sleeper{std::vector<std::string>{"sleep"}};
  sleeper.argument("70");
  runtime rt;
  io::child_process child = rt.block_on(sleeper.spawn());
  const pid_t replaced = child.id();
  child = rt.block_on(sleeper.spawn());
  CHECK(::kill(replaced, 0) != 0);
  CHECK(child.name() == "sleep");
  CHECK(code_thrown_by([&] { child.signal(-1); }) == std::errc::invalid_argument);
  child.signal(SIGUSR1);
  CHECK(rt.block_on(child.wait()).signal == SIGUSR1);
  CHECK_NOTHROW(child.signal(SIGKILL));
}

TEST_CASE("no child and no descriptor is left, whenever a run is cancelled or a child dropped") {
  const auto before = count_own("fd");
  const command sleeper{"sleep", "70"};
  run(sleeper.spawn());
  run(seeded_rounds(5, [&](std::minstd_rand& random) -> task<> {
    const auto run_sleeper = [&]() -> task<> { co_await sleeper.run(); };
    co_await survives_interruption(random(), run_sleeper());
  }));
  CHECK_FALSE(has_children());
  CHECK(count_own("fd") == before);
}

TEST_CASE("a pipe carries a copy until its writer is closed") {
  io::pipe_ends pipe = io::make_pipe();
  auto ends = io::memory_stream::pair();
  run(io::write_all(pipe.writer, "in ", "pieces"));
  pipe.writer.close();
  CHECK(run(io::copy(pipe.reader, ends.first)) == 9);
  ends.first.close();
  CHECK(run(read_to_end(ends.second)) == "in pieces");
}

}  // namespace
}  // namespace whorl::test
