package dev.blindfold.replicas;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.replicas.History.Step;
import dev.blindfold.replicas.History.Verb;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The check of linearizability must itself catch each kind of lie. */
class HistoryTest {
    private static final Step FIVE = new Step(Verb.OUT, 5, List.of(), 0, 1);

    @Test
    void overlappingOperationsMayGoInEitherOrder() {
        Step slow = new Step(Verb.OUT, 7, List.of(), 0, 9);
        assertThat(check(FIVE, slow, step(Verb.RD_ALL, 2, 3, 7L, 5L))).isTrue();
        assertThat(check(FIVE, slow, step(Verb.RD_ALL, 2, 3, 5L), step(Verb.RD_SUM, 4, 5, 12L)))
                .isTrue();
        assertThat(check(FIVE, step(Verb.INP, 2, 5), step(Verb.INP, 3, 4, 5L))).isTrue();
    }

    @Test
    void liesAreCaught() {
        assertThat(check(FIVE, step(Verb.RDP, 2, 3))).as("omitted").isFalse();
        assertThat(check(FIVE, step(Verb.RD_ALL, 2, 3, 5L, 6L))).as("forged").isFalse();
        assertThat(check(FIVE, step(Verb.INP, 2, 5, 5L), step(Verb.INP, 3, 4, 5L)))
                .as("taken twice")
                .isFalse();
        assertThat(check(FIVE, step(Verb.INP, 2, 3, 5L), step(Verb.RDP, 4, 5, 5L)))
                .as("brought back")
                .isFalse();
        assertThat(check(FIVE, step(Verb.RD_SUM, 2, 3, 10L))).as("wrong sum").isFalse();
        assertThat(check(FIVE, new Step(Verb.OUT, 7, List.of(), 2, 3), step(Verb.INP, 4, 5, 7L)))
                .as("not the oldest")
                .isFalse();
    }

    @Test
    void aReadMayNotGoBackInTime() {
        Step slow = new Step(Verb.OUT, 5, List.of(), 0, 9);
        assertThat(check(slow, step(Verb.RDP, 1, 2), step(Verb.RDP, 3, 4, 5L))).isTrue();
        assertThat(check(slow, step(Verb.RDP, 1, 2, 5L), step(Verb.RDP, 3, 4))).isFalse();
    }

    private static Step step(Verb verb, long called, long returned, Long... answer) {
        return new Step(verb, 0, List.of(answer), called, returned);
    }

    private static boolean check(Step... steps) {
        return History.isLinearizable(List.of(steps));
    }
}
