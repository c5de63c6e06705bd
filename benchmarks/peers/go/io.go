package main

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
)

func init() {
	workloads["small_files"] = timed(smallFiles)
	workloads["copy"] = timed(copyFile)
	workloads["lines"] = timed(lines)
	workloads["udp_echo"] = udpEcho
	workloads["tls_echo"] = tlsEcho
}

func readSmallFile(index int) int {
	content := must(os.ReadFile("small/" + strconv.Itoa(index%1000)))
	return len(content) + int(content[len(content)-1])
}

func smallFiles(size int) int {
	return sumOfTasks(10, func(task int) (sum int) {
		for index := task; index < size; index += 10 {
			sum += readSmallFile(index)
		}
		return sum
	})
}

func copyFile(int) int {
	source, target := must(os.Open("large")), must(os.Create("copy"))
	defer source.Close()
	count := must(io.Copy(target, source))
	check(target.Close())
	return int(count)
}

func lines(int) (sum int) {
	file := must(os.Open("lines"))
	defer file.Close()
	scanner := bufio.NewScanner(file)
	scanner.Buffer(make([]byte, 64<<10), bufio.MaxScanTokenSize)
	for scanner.Scan() {
		length := len(scanner.Bytes())
		sum += length * length
	}
	check(scanner.Err())
	return sum
}

func udpEcho(port int) (int, metrics) {
	socket := must(net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}))
	fmt.Println("listening on", socket.LocalAddr())
	buffer := make([]byte, 4096)
	for {
		count, sender, err := socket.ReadFromUDPAddrPort(buffer)
		check(err)
		must(socket.WriteToUDPAddrPort(buffer[:count], sender))
	}
}

func tlsEcho(port int) (int, metrics) {
	certificate := must(tls.LoadX509KeyPair("cert.pem", "key.pem"))
	config := &tls.Config{Certificates: []tls.Certificate{certificate}}
	return serve(tls.NewListener(listen(port), config), 4096)
}
