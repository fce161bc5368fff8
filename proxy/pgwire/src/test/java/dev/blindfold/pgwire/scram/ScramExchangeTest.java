package dev.blindfold.pgwire.scram;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.values.error.SqlException;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;

class ScramExchangeTest {
    // The example of RFC 7677, section 3.
    private static final Verifier PENCIL =
            Verifier.of("pencil", Base64.getDecoder().decode("W22ZaJ0SNY7soEsUEjb6gQ=="));
    private static final String BARE = "n=user,r=rOprNGfwEbeRWgbNEkqO";
    private static final String SERVER_NONCE = "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
    private static final String NONCE = "r=rOprNGfwEbeRWgbNEkqO" + SERVER_NONCE;
    private static final String PROOF = ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=";

    @Test
    void followsThePublishedExample() {
        ScramExchange exchange = exchange(ScramExchange.PLAIN, "n,,", null);
        assertThat(exchange.challenge()).isEqualTo(NONCE + ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096");
        assertThat(exchange.conclude("c=biws," + NONCE + PROOF))
                .contains("v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
        assertThat(exchange.conclude("c=biws," + NONCE + PROOF.replace("dHz", "dHy")))
                .isEmpty();
    }

    @Test
    void refusesAnotherNonceOrBinding() {
        ScramExchange exchange = exchange(ScramExchange.PLAIN, "n,,", null);
        for (String last : List.of("c=biws," + NONCE + "x" + PROOF, "c=eSws," + NONCE + PROOF, "c=biws," + NONCE, "")) {
            assertThatThrownBy(() -> exchange.conclude(last)).isInstanceOf(SqlException.class);
        }
    }

    @Test
    void noticesThatTheOfferOfBindingWasChanged() {
        byte[] binding = new byte[32];
        assertThatThrownBy(() -> exchange(ScramExchange.PLAIN, "y,,", binding)).hasMessageContaining("as offered");
        assertThatThrownBy(() -> exchange(ScramExchange.BOUND, "n,,", binding)).hasMessageContaining("as offered");
        assertThatThrownBy(() -> exchange(ScramExchange.BOUND, "p=tls-server-end-point,,", null))
                .hasMessageContaining("as offered");
    }

    @Test
    void passwordsArePrepared() {
        assertThat(Verifier.of("I\u00adX").matches("\u2168")).isTrue();
        assertThat(Verifier.of("bell\u0007").matches("bell\u0007")).isTrue();
        assertThat(PENCIL.matches("Pencil")).isFalse();
    }

    private static ScramExchange exchange(String mechanism, String header, byte[] binding) {
        return new ScramExchange(PENCIL, mechanism, header + BARE, binding, SERVER_NONCE);
    }
}
