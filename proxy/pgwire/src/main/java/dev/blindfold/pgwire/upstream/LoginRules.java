package dev.blindfold.pgwire.upstream;

import java.util.List;

/**
 * What the database may ask for at login. Each is judged before the password is used.
 *
 * @param channelBinding as libpq's {@code channel_binding}
 * @param methods as libpq's {@code require_auth}; empty allows all
 */
record LoginRules(String channelBinding, List<String> methods) {
    static final LoginRules ANY = new LoginRules("prefer", List.of());

    static LoginRules of(UpstreamAddress address) {
        return new LoginRules(
                address.get(Option.CHANNEL_BINDING, ANY.channelBinding),
                address.find(Option.REQUIRE_AUTH)
                        .map(list -> List.of(list.split(",", -1)))
                        .orElse(ANY.methods));
    }

    boolean mayBind() {
        return !channelBinding.equals("disable");
    }

    void require(String method, boolean bound) {
        if (!bound && channelBinding.equals("require")) {
            throw Handshake.failure("it did not offer SCRAM over TLS, which channel_binding=require needs");
        }
        boolean listsAllowed = !methods.isEmpty() && !methods.getFirst().startsWith("!");
        if (listsAllowed ? !methods.contains(method) : methods.contains("!" + method)) {
            throw Handshake.failure("it wants the method " + method + ", which require_auth does not allow");
        }
    }
}
