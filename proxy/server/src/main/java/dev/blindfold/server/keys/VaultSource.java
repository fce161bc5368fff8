package dev.blindfold.server.keys;

import dev.blindfold.values.error.SetupException;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Seals with HashiCorp Vault's transit engine, whose own key never leaves Vault. */
final class VaultSource implements KeySource {
    private static final Pattern PLACE =
            Pattern.compile("(?<server>https?://[^/]+)/(?<mount>[\\w./-]+)/(?<key>[\\w.-]+)");
    private static final Pattern CIPHERTEXT = Pattern.compile("vault:(v\\d+):[A-Za-z\\d+/=]+");

    private final Matcher place;
    private final KeyBytes secrets;
    private final String server;

    /** The environment overrules the recorded address, since a server can move. */
    VaultSource(String url, KeyBytes secrets) {
        this(url, secrets, secrets.setting("VAULT_AGENT_ADDR").or(() -> secrets.setting("VAULT_ADDR")));
    }

    private VaultSource(String url, KeyBytes secrets, Optional<String> elsewhere) {
        this.place = PLACE.matcher(url);
        this.secrets = secrets;
        if (!place.matches()) {
            throw new SetupException("a Vault key looks like vault:https://HOST:8200/transit/KEY");
        }
        VaultClient.safe(place.group("server"));
        server = elsewhere.orElse(place.group("server"));
    }

    /** For a move to another Vault, while the environment still names the one that is being left. */
    VaultSource atItsOwnAddress() {
        return new VaultSource(place.group(), secrets, Optional.empty());
    }

    @Override
    public String name() {
        return "vault:" + place.group();
    }

    @Override
    public String seal(byte[] secret) {
        return transit("encrypt", "plaintext", Base64.getEncoder().encodeToString(secret), "ciphertext");
    }

    @Override
    public byte[] open(String sealed) {
        if (version(sealed).isEmpty()) {
            throw new IllegalArgumentException("not a transit ciphertext");
        }
        return Base64.getDecoder().decode(transit("decrypt", "ciphertext", sealed, "plaintext"));
    }

    @Override
    public Optional<String> version(String sealed) {
        return Optional.of(CIPHERTEXT.matcher(sealed)).filter(Matcher::matches).map(found -> found.group(1));
    }

    @Override
    public Optional<Duration> renewLogin() {
        VaultClient.Answer answer = new VaultClient(server, secrets).post("auth/token/renew-self", Map.of());
        // Vault's answer for a token that cannot be renewed, such as a root or batch token.
        if (answer.status() == 400) {
            return Optional.empty();
        }
        long seconds = Long.parseLong(answer.require("/auth/lease_duration", "renew the token"));
        return seconds == 0 ? Optional.empty() : Optional.of(Duration.ofSeconds(seconds));
    }

    private String transit(String verb, String field, String value, String wanted) {
        return new VaultClient(server, secrets)
                .post(place.group("mount") + "/" + verb + "/" + place.group("key"), Map.of(field, value))
                .require("/data/" + wanted, verb + " the master key");
    }
}
