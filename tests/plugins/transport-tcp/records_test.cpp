#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "plugins/transport-tcp/records/record.hpp"

namespace tessera::tcp {
namespace {

std::vector<std::byte> from_hex(const std::string& digits) {
  std::vector<std::byte> bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    bytes.push_back(static_cast<std::byte>(std::stoi(digits.substr(at, 2), nullptr, 16)));
  }
  return bytes;
}

// Test case 15 of McGrew and Viega, "The Galois/Counter Mode of Operation". Each system has a library of its own.
TEST(Records, AesGcmGivesThePublishedBytes) {
  TrafficKey key;
  Nonce nonce;
  std::memcpy(key.data(), from_hex("feffe9928665731c6d6a8f9467308308feffe9928665731c6d6a8f9467308308").data(), 32);
  std::memcpy(nonce.data(), from_hex("cafebabefacedbaddecaf888").data(), 12);
  const std::vector<std::byte> plain = from_hex(
      "d9313225f88406e5a55909c5aff5269a86a7a9531534f7da2e4c303d8a318a72"
      "1c3c0c95956809532fcf0e2449a6b525b16aedf5aa0de657ba637b391aafd255");
  const std::unique_ptr<Aead> aes = make_aes_256_gcm();
  aes->set_key(key);
  std::vector<std::byte> sealed(plain.size() + kTagBytes);
  aes->seal(nonce, plain, sealed.data());
  EXPECT_EQ(sealed, from_hex("522dc1f099567d07f47f37a32a84427d643a8cdcbfe5c0c97598a2bd2555d1aa"
                             "8cb08e48590dbb3da7b08b1056828838c5f61e6393ba7a0abcc9f662898015ad"
                             "b094dac5d93471bdec1a502270e3cc6c"));
  std::vector<std::byte> opened(plain.size());
  EXPECT_TRUE(aes->open(nonce, sealed.data(), opened));
  EXPECT_EQ(opened, plain);
}

class EachCipher : public testing::TestWithParam<Protection> {
 protected:
  Cipher cipher() const { return {GetParam(), TrafficKey{7}}; }
};

TEST_P(EachCipher, RecordWithAnyBitAlteredDoesNotOpen) {
  ChunkPool pool;
  Chunk chunk = pool.take(21);
  std::ranges::fill(chunk.whole(), std::byte{5});
  Cipher sender = cipher();
  const std::span<const std::byte> record = seal_record(sender, chunk, pool);
  for (std::size_t bit = 0; bit <= 8 * record.size(); ++bit) {
    RecordReader reader(cipher(), pool);
    const std::span<std::byte> room = reader.room().first(sealed_size(kLargestPayload));
    std::fill(std::ranges::copy(record, room.begin()).out, room.end(), std::byte{});
    room[bit / 8] ^= std::byte{1} << bit % 8;
    reader.take(room.size());
    const bool is_past_the_record = bit == 8 * record.size();
    EXPECT_EQ(reader.next().has_value(), is_past_the_record) << bit;
    EXPECT_NE(reader.has_met_forgery(), is_past_the_record) << bit;
  }
}

TEST_P(EachCipher, BothEndsChangeTheKeyAtTheSameRecord) {
  Cipher sender = cipher();
  Cipher receiver = cipher();
  std::array<std::byte, 8> plain{};
  std::array<std::byte, plain.size() + kTagBytes> sealed{};
  for (std::uint64_t record = 0; record < Cipher::kRecordsPerKey + 2; ++record) {
    sender.seal(plain, sealed.data());
    ASSERT_TRUE(receiver.open(sealed.data(), plain)) << record;
  }
}

INSTANTIATE_TEST_SUITE_P(Records, EachCipher, testing::Values(Protection::aes_256_gcm, Protection::chacha20_poly1305));

}  // namespace
}  // namespace tessera::tcp
