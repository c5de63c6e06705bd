package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

const blockBytes = 64 << 10

func init() {
	workloads["pipe"] = timed(pipe)
	workloads["unix"] = timed(func(size int) int {
		client, server := unixPair()
		return roundTrips(size, client, server, server, client)
	})
	workloads["memory_stream"] = timed(func(size int) int {
		client, server := net.Pipe()
		return roundTrips(size, client, server, server, client)
	})
	workloads["connect"] = timed(connect)
	workloads["buffered_write"] = timed(bufferedWrite)
	workloads["stream_copy"] = timed(streamCopy)
	workloads["process"] = timed(process)
	workloads["signal"] = timed(raiseAndWait)
	workloads["resolve"] = timed(resolve)
}

func roundTrips(size int, ask io.Writer, hear io.Reader, reply io.Writer, answer io.Reader) int {
	go func() {
		heard := make([]byte, 64)
		for range size {
			must(reply.Write(heard[:must(hear.Read(heard))]))
		}
	}()
	question, answered := []byte{1}, make([]byte, 64)
	return repeat(size, func() int {
		must(ask.Write(question))
		must(answer.Read(answered))
		return int(answered[0])
	})
}

func pipe(size int) int {
	hear, ask, err := os.Pipe()
	check(err)
	answer, reply, err := os.Pipe()
	check(err)
	return roundTrips(size, ask, hear, reply, answer)
}

func unixPair() (net.Conn, net.Conn) {
	ends := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
	adopt := func(descriptor int) net.Conn {
		file := os.NewFile(uintptr(descriptor), "pair")
		defer file.Close()
		return must(net.FileConn(file))
	}
	return adopt(ends[0]), adopt(ends[1])
}

func connect(size int) int {
	listener := listen(0)
	return repeat(size, func() int {
		client := must(net.DialTCP("tcp4", nil, listener.Addr().(*net.TCPAddr)))
		defer client.Close()
		server := must(listener.Accept()).(*net.TCPConn)
		check(server.SetLinger(0))
		check(server.Close())
		return 1
	})
}

func writePieces(to io.Writer, count, bytesEach int) {
	piece := make([]byte, bytesEach)
	for range count {
		must(to.Write(piece))
	}
}

func countPieces(from io.Reader, bytesEach int) int {
	room := make([]byte, blockBytes)
	for total := 0; ; {
		count, err := from.Read(room)
		if err != nil {
			return total / bytesEach
		}
		total += count
	}
}

func bufferedWrite(size int) int {
	to, from := unixPair()
	go func() {
		defer to.Close()
		writer := bufio.NewWriterSize(to, blockBytes)
		writePieces(writer, size, 16)
		check(writer.Flush())
	}()
	return countPieces(from, 16)
}

func streamCopy(size int) int {
	source, from := unixPair()
	to, sink := unixPair()
	go func() {
		defer source.Close()
		writePieces(source, size, blockBytes)
	}()
	go func() {
		defer to.Close()
		must(io.Copy(to, from))
	}()
	return countPieces(sink, blockBytes)
}

func process(size int) int {
	return repeat(size, func() int { return len(must(exec.Command("/bin/echo").Output())) })
}

func raiseAndWait(size int) int {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	return repeat(size, func() int {
		check(syscall.Kill(os.Getpid(), syscall.SIGUSR1))
		return count(<-signals == syscall.SIGUSR1)
	})
}

// Whichever server the system names, the resolver is connected to the mock.
func resolve(size int) int {
	server := "127.0.0.1:" + string(must(os.ReadFile("dns_port")))
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("udp4", server) }
	mock := net.Resolver{PreferGo: true, Dial: dial}
	return repeat(size, func() int {
		return len(must(mock.LookupNetIP(context.Background(), "ip", "bench.test.")))
	})
}
