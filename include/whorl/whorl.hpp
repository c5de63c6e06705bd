#pragma once

// All of whorl but tls, http and testing.

#include <whorl/base/clock.hpp>
#include <whorl/base/moved.hpp>
#include <whorl/base/result.hpp>
#include <whorl/base/version.hpp>

#include <whorl/core/as_result.hpp>
#include <whorl/core/async_generator.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/core/generator.hpp>
#include <whorl/core/maybe_ready.hpp>
#include <whorl/core/operation.hpp>
#include <whorl/core/task.hpp>
#include <whorl/core/yield.hpp>

#include <whorl/sched/blocking.hpp>

#include <whorl/scope/for_each.hpp>
#include <whorl/scope/from_callback.hpp>
#include <whorl/scope/handle.hpp>
#include <whorl/scope/parallel.hpp>
#include <whorl/scope/parallel_sort.hpp>
#include <whorl/scope/race.hpp>
#include <whorl/scope/scope.hpp>
#include <whorl/scope/shield.hpp>
#include <whorl/scope/stop_token.hpp>
#include <whorl/scope/task_local.hpp>
#include <whorl/scope/when_all.hpp>
#include <whorl/scope/with_cleanup.hpp>
#include <whorl/scope/with_priority.hpp>

#include <whorl/time/deadline.hpp>
#include <whorl/time/interval.hpp>
#include <whorl/time/retry.hpp>
#include <whorl/time/sleep.hpp>
#include <whorl/time/timeout.hpp>

#include <whorl/sync/barrier.hpp>
#include <whorl/sync/broadcast.hpp>
#include <whorl/sync/channel.hpp>
#include <whorl/sync/condition_variable.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/sync/latch.hpp>
#include <whorl/sync/mutex.hpp>
#include <whorl/sync/once.hpp>
#include <whorl/sync/oneshot.hpp>
#include <whorl/sync/queued_operation.hpp>
#include <whorl/sync/rate_limiter.hpp>
#include <whorl/sync/select.hpp>
#include <whorl/sync/semaphore.hpp>
#include <whorl/sync/shared_mutex.hpp>
#include <whorl/sync/wait_group.hpp>
#include <whorl/sync/watch.hpp>

#include <whorl/io/backend.hpp>
#include <whorl/io/buffer.hpp>
#include <whorl/io/buffered_reader.hpp>
#include <whorl/io/buffered_writer.hpp>
#include <whorl/io/child_process.hpp>
#include <whorl/io/command.hpp>
#include <whorl/io/copy.hpp>
#include <whorl/io/descriptor.hpp>
#include <whorl/io/memory_stream.hpp>
#include <whorl/io/pipe.hpp>
#include <whorl/io/signal_set.hpp>
#include <whorl/io/standard_streams.hpp>
#include <whorl/io/stream.hpp>
#include <whorl/io/write.hpp>

#include <whorl/net/endpoint.hpp>
#include <whorl/net/resolver.hpp>
#include <whorl/net/serve.hpp>
#include <whorl/net/tcp_listener.hpp>
#include <whorl/net/tcp_stream.hpp>
#include <whorl/net/udp_socket.hpp>
#include <whorl/net/unix_socket.hpp>

#include <whorl/fs/file.hpp>
#include <whorl/fs/paths.hpp>
#include <whorl/fs/whole_file.hpp>

#include <whorl/inspect/dump.hpp>
#include <whorl/inspect/stall.hpp>
#include <whorl/inspect/task_chain.hpp>
#include <whorl/inspect/trace.hpp>

#include <whorl/runtime/blocking_executor.hpp>
#include <whorl/runtime/executor.hpp>
#include <whorl/runtime/run.hpp>
#include <whorl/runtime/runtime.hpp>
#include <whorl/runtime/serial_executor.hpp>
#include <whorl/runtime/signal_dumper.hpp>
