// What the machine does without any MPI. Usage and output are those of the cases, but without any case it prints
// only the microseconds of a hand-over.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <thread>
#include <vector>

#include "cases.hpp"

namespace {

constexpr int kBatches = 9;

template <class Step>
double time_per_step(int steps, const Step& step) {
  std::array<double, kBatches> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < steps; ++i) step();
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / steps;
  }
  std::sort(times.begin(), times.end());
  return times[kBatches / 2];
}

// Binds this thread to the nth of the cores that it may use.
void bind_to_core(int nth) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &cores) && nth-- != 0) CPU_CLR(core, &cores);
  }
  sched_setaffinity(0, sizeof cores, &cores);
}

// Half a round trip between two threads on two cores.
template <class Ask, class Answer>
double one_way(int steps, const Ask& ask, const Answer& answer) {
  double time = 0;
  std::thread asker([&] {
    bind_to_core(0);
    time = time_per_step(steps, ask) / 2;
  });
  std::thread([&] {
    bind_to_core(1);
    for (int i = 0; i < steps * kBatches; ++i) answer();
  }).join();
  asker.join();
  return time;
}

struct alignas(128) Line {
  std::atomic<unsigned> count{0};
};

template <bool kPauses>
void await(const Line& line, unsigned count) {
  while (line.count.load(std::memory_order_acquire) != count) {
#ifdef __x86_64__
    if constexpr (kPauses) __builtin_ia32_pause();
#endif
  }
}

template <bool kPauses>
double hand_over(int trips) {
  Line shared;
  thread_local unsigned count = 0;
  return one_way(
      trips,
      [&] {
        shared.count.store(++count, std::memory_order_release);
        await<kPauses>(shared, ++count);
      },
      [&] {
        await<kPauses>(shared, ++count);
        shared.count.store(++count, std::memory_order_release);
      });
}

// Which way of waiting is faster depends on the processor.
double cache_line(int /*bytes*/) { return std::min(hand_over<true>(5'000), hand_over<false>(5'000)); }

// Each direction has lines of its own, which its writer claims ahead.
template <bool kPauses>
double hand_over_in_rings(int trips) {
  using Ring = std::array<Line, 2048>;
  std::vector<Ring> rings(2);
  const auto line = [&](int writer, unsigned count) -> Line& { return rings[writer][count % rings[writer].size()]; };
  const auto write = [&](int writer, unsigned count) {
    line(writer, count).count.store(count, std::memory_order_release);
#ifdef __x86_64__
    asm volatile("prefetchw %0" : : "m"(line(writer, count + 4)));
#endif
  };
  thread_local unsigned count = 0;
  return one_way(
      trips,
      [&] {
        write(0, ++count);
        await<kPauses>(line(1, count), count);
      },
      [&] {
        ++count;
        await<kPauses>(line(0, count), count);
        write(1, count);
      });
}

double bare_rings(int /*bytes*/) { return std::min(hand_over_in_rings<true>(5'000), hand_over_in_rings<false>(5'000)); }

double copy(int bytes) {
  const bench::Memory from(bytes);
  const bench::Memory to(bytes);
  void* (*volatile const unelided_copy)(void*, const void*, std::size_t) = std::memcpy;
  return time_per_step(20, [&] { unelided_copy(to.data(), from.data(), bytes); });
}

double polled_socket(int bytes) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* name = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int near = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, name, length) != 0 || listen(listener, 1) != 0 || getsockname(listener, name, &length) != 0 ||
      connect(near, name, length) != 0) {
    throw std::runtime_error("cannot connect over loopback");
  }
  const int far = accept(listener, nullptr, nullptr);
  const int on = 1;
  for (const int end : {near, far}) setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

  const bench::Memory asked(bytes);
  const bench::Memory answered(bytes);
  const auto await = [=](int end, char* data) {
    for (ssize_t count = 0; count < bytes;) count += std::max<ssize_t>(0, recv(end, data, bytes - count, MSG_DONTWAIT));
  };
  const double time = one_way(
      1'000,
      [&] {
        send(near, asked.data(), bytes, 0);
        await(near, asked.data());
      },
      [&] {
        await(far, answered.data());
        send(far, answered.data(), bytes, 0);
      });
  for (const int end : {listener, near, far}) close(end);
  return time;
}

}  // namespace

int main(int argc, char** argv) try {
  const bench::Cases floors{
      {"cache_line", cache_line}, {"bare_rings", bare_rings}, {"memcpy", copy}, {"polled_socket", polled_socket}};
  const auto distance = [] { return hand_over<false>(500); };
  if (argc == 1) std::printf("%.4f\n", distance());
  for (int i = 1; i < argc; ++i) {
    const std::string wanted = argv[i];
    const std::size_t colon = wanted.find(':');
    const double before = distance();
    const double microseconds = floors.at(wanted.substr(0, colon))(std::stoi(wanted.substr(colon + 1)));
    std::printf("time %s %.5f %.4f %.4f\n", argv[i], microseconds, before, distance());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "floors: %s\n", error.what());
  return 1;
}
