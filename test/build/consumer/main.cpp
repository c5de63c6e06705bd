#include <string>

std::string echo_once(const std::string& text);

int main() {
  return echo_once("there and back") == "there and back" ? 0 : 1;
}
