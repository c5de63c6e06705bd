package main

import (
	"bytes"
	"context"
	"iter"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

func init() {
	workloads["checkpoint"] = timed(checkpoint)
	workloads["generator"] = timed(generator)
	workloads["async_generator"] = timed(generator)
	workloads["local_bind"] = timed(localBind)
	workloads["local_read"] = timed(localRead)
	workloads["shield"] = timed(shield)
	workloads["join"] = timed(join)
	workloads["scope"] = timed(scope)
	workloads["supervise"] = timed(supervise)
	workloads["cancel"] = cancelAll
	workloads["cancel_one"] = timed(cancelOne)
	workloads["race"] = timed(race)
	workloads["for_each"] = timed(forEach)
	workloads["dump"] = dump
	workloads["timers"] = timed(timers)
	workloads["expire"] = timed(expire)
	workloads["deadline"] = timed(deadline)
	workloads["short_sleep"] = timed(shortSleep)
}

func checkpoint(size int) int {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	return repeat(size, func() int { return count(ctx.Err() == nil) })
}

// A pulled iterator is a coroutine. One that is ranged over is a plain loop with a callback.
func generator(size int) (sum int) {
	next, stop := iter.Pull(func(yield func(int) bool) {
		for i := 0; i < size && yield(i); i++ {
		}
	})
	defer stop()
	for number, ok := next(); ok; number, ok = next() {
		sum += number
	}
	return sum
}

type localKey struct{}

//go:noinline
func readLocal(ctx context.Context) int { return ctx.Value(localKey{}).(int) }

func withLocal() context.Context { return context.WithValue(context.Background(), localKey{}, 1) }

func localBind(size int) int {
	return repeat(size, func() int { return readLocal(withLocal()) })
}

func localRead(size int) int {
	ctx := withLocal()
	return repeat(size, func() int { return readLocal(ctx) })
}

func shield(size int) int {
	ctx := withLocal()
	return repeat(size, func() int { return readLocal(context.WithoutCancel(ctx)) })
}

func oneAfterAYield() int {
	runtime.Gosched()
	return 1
}

func join(size int) int {
	return repeat(size, func() int {
		other := make(chan int, 1)
		go func() { other <- oneAfterAYield() }()
		return oneAfterAYield() * <-other
	})
}

func scope(size int) int {
	return repeat(size, func() (result int) {
		var group sync.WaitGroup
		group.Go(func() { result = 1 })
		group.Wait()
		return result
	})
}

func supervise(size int) int {
	return sumOfTasks(size, func(int) (failed int) {
		defer func() { failed = count(recover() != nil) }()
		panic("expected")
	})
}

// sleep gives 1 if it is cut short.
func sleep(ctx context.Context, length time.Duration) int {
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C:
		return 0
	case <-ctx.Done():
		return 1
	}
}

// timeRelease starts goroutines that wait, and times how long release takes to end them all.
func timeRelease(size int, wait func() int, release func()) (int, metrics) {
	var begun, ended sync.WaitGroup
	var sum atomic.Int64
	begun.Add(size)
	for range size {
		ended.Go(func() {
			begun.Done()
			sum.Add(int64(wait()))
		})
	}
	begun.Wait()
	return timed(func(int) int {
		release()
		ended.Wait()
		return int(sum.Load())
	})(size)
}

func cancelAll(size int) (int, metrics) {
	ctx, cancel := context.WithCancel(context.Background())
	return timeRelease(size, func() int { return sleep(ctx, time.Hour) }, cancel)
}

// besideASleeper runs work while another goroutine sleeps, then cancels that and waits for it.
func besideASleeper(work func() int) int {
	ctx, cancel := context.WithCancel(context.Background())
	cancelled := make(chan int, 1)
	go func() { cancelled <- sleep(ctx, time.Hour) }()
	result := work()
	cancel()
	return result * <-cancelled
}

func cancelOne(size int) int {
	return repeat(size, func() int { return besideASleeper(oneAfterAYield) })
}

func race(size int) int {
	return repeat(size, func() int {
		return besideASleeper(func() int {
			first := make(chan int, 2)
			go func() { first <- oneAfterAYield() }()
			return <-first
		})
	})
}

func forEach(size int) int {
	done := make([]byte, size)
	var next atomic.Int64
	sumOfTasks(16, func(int) int {
		for i := next.Add(1) - 1; i < int64(size); i = next.Add(1) - 1 {
			done[i] = byte(oneAfterAYield())
		}
		return 0
	})
	return bytes.Count(done, []byte{1})
}

func dump(size int) (int, metrics) {
	sleepers(size)
	return timed(func(int) int {
		var text strings.Builder
		check(pprof.Lookup("goroutine").WriteTo(&text, 1))
		return size * count(strings.Contains(text.String(), "sleepers"))
	})(size)
}

func timers(size int) int {
	woke := make([]byte, size)
	var group sync.WaitGroup
	for i := range woke {
		group.Go(func() {
			time.Sleep(time.Duration(i*7919%10_000) * time.Microsecond)
			woke[i] = 1
		})
	}
	group.Wait()
	return bytes.Count(woke, []byte{1})
}

func expire(size int) int {
	return sumOfTasks(size, func(int) int {
		ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
		defer cancel()
		return sleep(ctx, time.Hour)
	})
}

func deadline(size int) int {
	later := time.Now().Add(time.Hour)
	return repeat(size, func() int {
		ctx, cancel := context.WithDeadline(context.Background(), later)
		defer cancel()
		return count(ctx.Err() == nil)
	})
}

func shortSleep(size int) int {
	return repeat(size, func() int {
		start := time.Now()
		time.Sleep(100 * time.Microsecond)
		return count(time.Since(start) >= 100*time.Microsecond)
	})
}
