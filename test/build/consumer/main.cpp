#include "echo.hpp"

int main() {
  return echoes() ? 0 : 1;
}
