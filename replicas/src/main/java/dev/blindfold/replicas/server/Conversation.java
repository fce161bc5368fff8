package dev.blindfold.replicas.server;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.engine.Engine;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.protocol.Link;
import dev.blindfold.replicas.protocol.Packet;
import dev.blindfold.replicas.protocol.Protobuf;
import dev.blindfold.replicas.protocol.SpaceAnswer;
import dev.blindfold.replicas.protocol.SpaceLimits;
import dev.blindfold.replicas.protocol.Standing;
import dev.blindfold.replicas.state.Ledger;
import dev.blindfold.replicas.state.Verdict;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One client's connection. It has one call at a time, and a later call replaces an earlier one. */
final class Conversation {
    /** A call that some later block will answer. */
    private interface Pending {
        Optional<Packet> reply(Map<Envelope, ByteString> answers);
    }

    private final Link link;
    private final Ledger ledger;
    private final Engine engine;
    private final Withdrawals withdrawals;
    private @Nullable Pending pending;

    /** A client repeats its call while a long reply is on its way, and must not be sent that again. */
    private long lastAnswered;

    Conversation(Link link, Ledger ledger, Engine engine, Withdrawals withdrawals) {
        this.link = link;
        this.ledger = ledger;
        this.engine = engine;
        this.withdrawals = withdrawals;
    }

    /** Ends only by an exception. */
    void serve() throws IOException {
        while (true) {
            Link.Heading next = link.next();
            if (next.size() > SpaceLimits.REQUEST_BYTES) {
                throw new IOException("too long a call");
            }
            if (!ledger.isClient(link.peer())) {
                link.skip(next);
                link.send(new Packet(next.id(), Packet.Purpose.STRANGER, ByteString.EMPTY));
                continue;
            }
            link.trust();
            Packet call = link.read(next);
            switch (call.purpose()) {
                case ORDER -> order(call);
                case ENTRUST -> entrust(call);
                case WATCH -> watch(call);
                case STATUS ->
                    link.send(call.reply(new Standing(ledger.progress().position(), engine.unreached()).encode()));
                case REPLY, STRANGER -> throw new IOException("not a call");
            }
        }
    }

    /** Hears of a block that has been committed. */
    synchronized void committed(Map<Envelope, ByteString> answers) {
        if (pending != null) {
            pending.reply(answers).ifPresent(reply -> {
                pending = null;
                lastAnswered = reply.id();
                link.send(reply);
            });
        }
    }

    private void order(Packet call) throws IOException {
        Envelope request = envelopeOf(call);
        // Waiting comes before looking, so no block slips between the two.
        if (!await(call, answers -> Optional.ofNullable(answers.get(request)).map(call::reply))) {
            return;
        }
        switch (ledger.judge(request)) {
            case Verdict.Fresh _ -> engine.submit(request);
            case Verdict.Answered done -> ledger.answerTo(done).ifPresent(answer -> committed(Map.of(request, answer)));
            case Verdict.Expired _ ->
                committed(Map.of(request, new SpaceAnswer.Refused(SpaceAnswer.Reason.EXPIRED).encode()));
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
        Packet news = call.reply(ByteString.EMPTY);
        if (await(call, _ -> ledger.hasGrown(type, position) ? Optional.of(news) : Optional.empty())) {
            committed(Map.of());
        }
    }

    /** Returns false if the call has had its reply. */
    private synchronized boolean await(Packet call, Pending next) {
        if (call.id() == lastAnswered) {
            return false;
        }
        pending = next;
        return true;
    }

    private Envelope envelopeOf(Packet call) throws IOException {
        Envelope request = new Envelope(call.payload());
        if (!request.client().equals(link.peer())) {
            throw new IOException("another client's request");
        }
        return request;
    }
}
