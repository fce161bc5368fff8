package dev.blindfold.replicas.server;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.protocol.Link;
import dev.blindfold.replicas.protocol.Packet;
import dev.blindfold.replicas.protocol.Protobuf;
import dev.blindfold.replicas.protocol.SpaceLimits;
import dev.blindfold.replicas.state.Ledger;
import dev.blindfold.replicas.state.Verdict;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One client's connection. It has one call at a time, and a later call replaces an earlier one. */
final class Conversation {
    /** A call that some later block will answer. */
    private interface Pending {
        Optional<Packet> reply(Map<Envelope, ByteString> answers);
    }

    private final Link link;
    private final Ledger ledger;
    private final Consumer<Envelope> submit;
    private final Withdrawals withdrawals;
    private @Nullable Pending pending;

    Conversation(Link link, Ledger ledger, Consumer<Envelope> submit, Withdrawals withdrawals) {
        this.link = link;
        this.ledger = ledger;
        this.submit = submit;
        this.withdrawals = withdrawals;
    }

    /** Ends only by an exception. */
    void serve() throws IOException {
        if (ledger.isClient(link.peer())) {
            link.trust();
        }
        while (true) {
            Packet call = link.receive(SpaceLimits.REQUEST_BYTES);
            if (!ledger.isClient(link.peer())) {
                link.send(new Packet(call.id(), Packet.Purpose.STRANGER, ByteString.EMPTY));
                continue;
            }
            switch (call.purpose()) {
                case ORDER -> order(call);
                case ENTRUST -> entrust(call);
                case WATCH -> watch(call);
                case STATUS ->
                    link.send(call.reply(ByteString.copyFrom(ByteBuffer.allocate(Long.BYTES)
                            .putLong(ledger.progress().position())
                            .array())));
                case REPLY, STRANGER -> throw new IOException("not a call");
            }
        }
    }

    /** Hears of a block that has been committed. */
    synchronized void committed(Map<Envelope, ByteString> answers) {
        if (pending != null) {
            pending.reply(answers).ifPresent(reply -> {
                pending = null;
                link.send(reply);
            });
        }
    }

    private void order(Packet call) throws IOException {
        Envelope request = envelopeOf(call);
        // Waiting comes before looking, so no block slips between the two.
        await(answers -> Optional.ofNullable(answers.get(request)).map(call::reply));
        switch (ledger.judge(request)) {
            case Verdict.Fresh _ -> submit.accept(request);
            case Verdict.Answered(var answer) -> committed(Map.of(request, answer));
            case Verdict.Stranger _, Verdict.Ignored _ -> {}
        }
    }

    private void entrust(Packet call) throws IOException {
        Envelope request = envelopeOf(call);
        if (ledger.judge(request) instanceof Verdict.Fresh) {
            withdrawals.keep(request);
        }
        link.send(call.reply(ByteString.EMPTY));
    }

    private void watch(Packet call) {
        Protobuf wish = Protobuf.of(call.payload());
        String type = wish.text(1);
        long position = wish.number(2);
        await(_ -> ledger.hasGrown(type, position) ? Optional.of(call.reply(ByteString.EMPTY)) : Optional.empty());
        committed(Map.of());
    }

    private synchronized void await(Pending next) {
        pending = next;
    }

    private Envelope envelopeOf(Packet call) throws IOException {
        Envelope request = new Envelope(call.payload());
        if (!request.client().equals(link.peer())) {
            throw new IOException("another client's request");
        }
        return request;
    }
}
