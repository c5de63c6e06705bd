// The command line of every C++ contender.
#include <exception>
#include <iostream>
#include <span>

#include "bench.hpp"

namespace {

auto& registry() {
  static std::map<std::string_view, bench::report (*)(bench::request)> workloads;
  return workloads;
}

}  // namespace

bench::table::table(std::initializer_list<workload> workloads) {
  for (const auto& [name, run] : workloads) {
    registry().emplace(name, run);
  }
}

int main(int argc, char** argv) try {
  const std::span args{argv, static_cast<std::size_t>(argc)};
  if (args.size() == 1) {
    for (const auto& entry : registry()) {
      std::cout << entry.first << '\n';
    }
    return 0;
  }
  if (args.size() != 4 || !registry().contains(args[1])) {
    std::cerr << "usage: " << args[0] << " WORKLOAD WORKERS SIZE\n"
              << "Without arguments, it lists its workloads.\n";
    return 2;
  }
  const bench::request request{static_cast<unsigned>(std::stoul(args[2])), std::stoull(args[3])};
  bench::print(registry().at(args[1])(request));
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
