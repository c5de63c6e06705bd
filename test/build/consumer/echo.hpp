#pragma once

/// Runs an echo server and its clients on loopback, and says whether each got its text back.
extern "C" [[gnu::visibility("default")]] bool echoes();
