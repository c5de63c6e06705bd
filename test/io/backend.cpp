#include <whorl/io/backend.hpp>

#include "io/descriptor_table.hpp"
#include "support/descriptors.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <fstream>

namespace whorl::test {
namespace {

/// Makes one system call fail in this process, as a container's profile does.
void refuse_system_call(unsigned number, unsigned error) {
  std::array<sock_filter, 4> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{steps.size(), steps.data()};
  detail::expects(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                      ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0,
                  "no seccomp filter");
}

/// In a child process, calls `prepare`, makes a runtime and passes a message through it. Gives
/// "backend, since reason: message", or what was thrown.
std::string report_of_child(backend wanted, const std::function<void()>& prepare) {
  conduit report{conduit::sort::blocking_pipe};
  const pid_t child = ::fork();
  if (child == 0) {
    std::string text;
    try {
      ::unsetenv("WHORL_BACKEND");
      prepare();
      runtime rt{{.workers = 2, .backend = wanted}};
      conduit link;
      const auto both =
          rt.block_on(when_all(receive_all(link.reader, 5), link.writer.write_all("works")));
      text = std::string{to_string(rt.backend().kind)} + ", since " + rt.backend().reason + ": " +
             std::get<0>(both);
    } catch (const std::exception& error) {
      text = error.what();
    }
    ::_exit(::write(report.writer.native_handle(), text.data(), text.size()) > 0 ? 0 : 1);
  }
  report.close_writer();
  ::waitpid(child, nullptr, 0);
  return run(receive_all(report.reader));
}

TEST_CASE("where io_uring is refused, a runtime works on epoll, and says why") {
  const auto refusal = GENERATE(table<unsigned, unsigned>({{__NR_io_uring_setup, EPERM},
                                                           {__NR_io_uring_setup, ENOSYS},
                                                           {__NR_io_uring_setup, ENOMEM},
                                                           {__NR_io_uring_enter, EPERM},
                                                           {__NR_io_uring_register, EPERM}}));
  const std::string report =
      report_of_child(backend::automatic, [&] { std::apply(refuse_system_call, refusal); });
  CHECK_THAT(report, mentions("epoll, since io_uring is refused (io_uring_"));
  CHECK(report.ends_with("): works"));
}

TEST_CASE("insisting on a refused io_uring gives the cause and the remedy") {
  const backend wanted = GENERATE(backend::automatic, backend::io_uring);
  const std::string report = report_of_child(wanted, [&] {
    ::setenv("WHORL_BACKEND", wanted == backend::automatic ? "io_uring" : "epoll", 1);
    refuse_system_call(__NR_io_uring_setup, EPERM);
  });
  CHECK_THAT(report, mentions("Operation not permitted"));
  CHECK_THAT(report, mentions("choose the epoll backend, or allow it in the container's seccomp"));
}

TEST_CASE("WHORL_BACKEND chooses the backend, and a bad value is refused by name") {
  const auto with_setting = [](const char* value) {
    return report_of_child(backend::automatic, [=] { ::setenv("WHORL_BACKEND", value, 1); });
  };
  CHECK(with_setting("epoll") == "epoll, since WHORL_BACKEND asks for it: works");
  CHECK_THAT(with_setting("kqueue"), mentions("WHORL_BACKEND is \"kqueue\""));
}

TEST_CASE("the descriptor table is grown as far as the limit allows, and nothing stays open") {
  const std::string report = report_of_child(backend::automatic, [] {
    const rlimit allowed{1000, 1000};
    ::setrlimit(RLIMIT_NOFILE, &allowed);
    detail::grow_descriptor_table();
    std::ifstream status{"/proc/self/status"};
    for (std::string word; status >> word && word != "FDSize:";) {
    }
    int size = 0;
    status >> size;
    throw std::runtime_error{std::to_string(size) +
                             (std::filesystem::exists("/proc/self/fd/999") ? ", open" : "")};
  });
  CHECK(report == "1024");
}

TEST_CASE("a runtime uses io_uring wherever the system has it") {
  std::array<std::byte, 120> parameters{};
  const unique_fd ring{static_cast<int>(::syscall(__NR_io_uring_setup, 1, parameters.data()))};
  CHECK(report_of_child(backend::automatic, [] {}).starts_with(ring ? "io_uring," : "epoll,"));
}

}  // namespace
}  // namespace whorl::test
