/* An authentication plugin for nodes that share a file of 32 random bytes, which only root can read:
 *
 *   (umask 077; head -c 32 /dev/urandom >/etc/tessera/cluster.key)
 *
 *   caller:    nonce -->
 *   answerer:        <-- nonce, proof
 *   caller:    proof -->
 *   answerer:        <-- proof that it has accepted
 *
 * Proofs and keys are keyed hashes of the binding and both nonces. A listener can test guesses against them, so this
 * is safe only with a random key, and never with a password. */
#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tessera/auth.h>

enum { kBytes = TESSERA_AUTH_KEY_SIZE };

struct tessera_handshake {
  int turn; /* the number of the message that it hears next; 0 is the caller's empty one */
  uint8_t key[kBytes];
  struct {
    uint8_t purpose;
    uint8_t binding[kBytes];
    uint8_t nonces[2][kBytes]; /* by role */
  } hashed;
  uint8_t outgoing[2 * kBytes];
};

static void derive(tessera_handshake* handshake, char purpose, uint8_t* result) {
  handshake->hashed.purpose = (uint8_t)purpose;
  crypto_generichash(result, kBytes, &handshake->hashed.purpose, sizeof handshake->hashed, handshake->key, kBytes);
}

static int proves(tessera_handshake* handshake, char purpose, const uint8_t* proof) {
  uint8_t expected[kBytes];
  derive(handshake, purpose, expected);
  return sodium_memcmp(expected, proof, kBytes) == 0;
}

static int read_key(const char* path, uint8_t* key, tessera_error* error) {
  FILE* file = fopen(path, "rbe");
  const int is_whole = file != NULL && fread(key, 1, kBytes, file) == kBytes;
  if (!is_whole) {
    snprintf(error->message, sizeof error->message, "cannot read %d bytes of key from %s (keyfile.path): %s", kBytes,
             path, file == NULL ? strerror(errno) : "it is too short");
  }
  if (file != NULL) fclose(file);
  return is_whole;
}

static void end(tessera_handshake* handshake) {
  if (handshake != NULL) sodium_memzero(handshake, sizeof *handshake);
  free(handshake);
}

static tessera_handshake* begin(const tessera_host* host, const tessera_auth_setup* setup, tessera_error* error) {
  tessera_handshake* handshake = sodium_init() < 0 ? NULL : calloc(1, sizeof *handshake);
  snprintf(error->message, sizeof error->message, "cannot begin a handshake");
  if (handshake == NULL || !read_key(host->setting_text(host->context, "keyfile.path"), handshake->key, error)) {
    end(handshake);
    return NULL;
  }
  handshake->turn = setup->role == TESSERA_AUTH_CALLER ? 0 : 1;
  crypto_generichash(handshake->hashed.binding, kBytes, setup->binding, setup->binding_size, NULL, 0);
  randombytes_buf(handshake->hashed.nonces[setup->role], kBytes);
  return handshake;
}

static tessera_auth_progress conclude(tessera_handshake* handshake, int is_proved, int is_caller,
                                      tessera_auth_step* result, tessera_error* error) {
  if (!is_proved) {
    snprintf(error->message, sizeof error->message, "has another key");
    return TESSERA_AUTH_DENIED;
  }
  derive(handshake, is_caller ? '>' : '<', result->send_key);
  derive(handshake, is_caller ? '<' : '>', result->receive_key);
  return TESSERA_AUTH_ACCEPTED;
}

/* A side that has seen a wrong proof still answers, with zeroes, so that both sides report a denial. */
static tessera_auth_progress step(tessera_handshake* handshake, const void* message, size_t size,
                                  tessera_auth_step* result, tessera_error* error) {
  static const size_t kSizes[] = {0, kBytes, sizeof handshake->outgoing, kBytes, kBytes};
  const uint8_t* heard = message;
  const int turn = handshake->turn;
  handshake->turn += 2;
  if (turn > 4 || size != kSizes[turn]) {
    snprintf(error->message, sizeof error->message, "does not use the keyfile plugin");
    return TESSERA_AUTH_BROKEN;
  }
  if (turn == 4) return conclude(handshake, proves(handshake, 'K', heard), 1, result, error);

  uint8_t* said = memset(handshake->outgoing, 0, sizeof handshake->outgoing);
  result->message = said;
  result->message_size = kSizes[turn + 1];
  if (turn <= 1) memcpy(said, handshake->hashed.nonces[turn], kBytes);
  if (turn == 1 || turn == 2) memcpy(handshake->hashed.nonces[turn - 1], heard, kBytes);
  if (turn == 1) derive(handshake, 'A', said + kBytes);
  if (turn <= 1) return TESSERA_AUTH_CONTINUE;

  const int is_proved = turn == 2 ? proves(handshake, 'A', heard + kBytes) : proves(handshake, 'C', heard);
  if (is_proved) derive(handshake, turn == 2 ? 'C' : 'K', said);
  return is_proved && turn == 2 ? TESSERA_AUTH_CONTINUE : conclude(handshake, is_proved, turn == 2, result, error);
}

const tessera_plugin* tessera_plugin_entry(void) {
  static const tessera_setting settings[] = {
      {"path", TESSERA_SETTING_TEXT, "", "/etc/tessera/cluster.key", "the file that holds the cluster's key"}};
  static const tessera_auth table = {
      .plugin = {sizeof table, TESSERA_PLUGIN_MAJOR, TESSERA_PLUGIN_MINOR, "auth", "keyfile",
                 "a random key in a file that all nodes have", settings, 1},
      .begin = begin,
      .step = step,
      .end = end,
  };
  return &table.plugin;
}
