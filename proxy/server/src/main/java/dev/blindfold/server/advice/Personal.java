package dev.blindfold.server.advice;

import dev.blindfold.values.Family;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kinds of personal data, and the names and values that give each away. The first that fits a name counts. */
enum Personal {
    EMAIL(
            "an e-mail address",
            Types.TEXT,
            "e?_?mail(_?addr(ess)?)?(e?s)?|\\w*email(_?addr(ess)?)?",
            "recipient|sender"),
    NETWORK("a network address", Types.NETWORK, "ip(v[46])?(_?addr(ess)?)?|(remote|client|mac)_?addr(ess)?", null),
    PHONE(
            "a telephone number",
            Types.CODE,
            "(\\w*phone|mobile|tel|fax|msisdn)(_?(number|num|no|nr))?|(cell|contact)_?(number|no)",
            "cell"),
    CREDENTIAL(
            "a credential",
            Types.SECRET,
            "\\w*pass(word|wd|phrase|code)|pwd|pw|secret|(api|secret|private|access|auth|encryption)_?key"
                    + "|(access|refresh|auth|api|reset|session|remember|confirmation|unlock|bearer|id|verification)_?token"
                    + "|session_key|(secret|credential|session)_data|(security|secret)_answer|(recovery|backup)_codes?|t?otp|pin(_?code)?",
            "token|pass"),
    NAME(
            "a person's name",
            Types.TEXT,
            "(first|last|middle|given|family|maiden|sur|fore|nick|real|legal|birth|f|l)_?name"
                    + "|(contact|customer|client|employee|patient|person|member|student|owner|holder|cardholder|author|recipient"
                    + "|sender|guest|billing|shipping|spouse|father|mother)_?name|emergency_contact",
            "(full|display)_?name"),
    LOGIN("a login name", Types.TEXT, "user_?name|login_?name", "login"),
    BIRTH("a date of birth", Types.DATE, "birth(_?(date|day|dt|year))?|dob|born(_(on|at))?", null),
    IDENTIFIER(
            "an official identifier",
            Types.CODE,
            "ssn|nino|(social_?security|passport|national_?insurance|drivers?_?licen[cs]e)(_?(number|num|no|id))?"
                    + "|(national|tax|taxpayer|citizen|government)_?(id|identifier|number|no|code)(_?number)?"
                    + "|(id_?card|identity|insurance|nhs|medical_record)_?(number|no)|mrn|licen[cs]e_plate",
            "sin|tin|licen[cs]e_?(number|no)"),
    PAYMENT(
            "payment data",
            Types.CODE,
            "iban|cv[vc]2?|(credit|debit)_?card(_?(number|num|no))?|(card|cc|routing)_?(number|num|no)|(card|cc)_?last_?(4|four|digits)|bank_?account(_?(number|no))?|sort_code",
            "account_?(number|no)|pan|card"),
    INCOME(
            "a person's pay",
            Types.NUMBER,
            "salary|wages?|(annual|monthly|household)_?income|hourly_(rate|pay)",
            "income|bonus|compensation|pay"),
    SENSITIVE(
            "sensitive personal data",
            Types.WORDS,
            "diagnos[ie]s|allerg(y|ies)|medications?|blood_?(type|group)|(medical|health|clinical)_(history|notes?|conditions?|records?)"
                    + "|disability|religion|ethnicity|sexual_orientation|marital_status|gender|nationality",
            "sex|race"),
    ADDRESS(
            "a postal address",
            Types.PLACE,
            "(street|home|postal|mailing|billing|shipping|delivery)_?address|address_?line|street(_name)?|(post(al)?|zip)_?code",
            "address|addr|line_?\\d|zip|city|lat(itude)?|lng|lon(gitude)?");

    /** The types that a kind can have. A flag, a count or a time that is named after it is something else. */
    private enum Types {
        TEXT,
        NETWORK,
        CODE,
        SECRET,
        DATE,
        NUMBER,
        WORDS,
        PLACE;

        boolean include(Family family, boolean document) {
            boolean exact = family == Family.INTEGER || family == Family.NUMERIC;
            return family == Family.TEXT
                    || switch (this) {
                        case TEXT -> false;
                        case NETWORK -> family == Family.INET;
                        case CODE -> exact;
                        case SECRET -> family == Family.BYTEA || family == Family.UUID || document;
                        case DATE ->
                            exact
                                    || EnumSet.of(Family.DATE, Family.TIMESTAMP, Family.TIMESTAMPTZ)
                                            .contains(family);
                        case NUMBER -> exact || family == Family.FLOAT || document;
                        case WORDS -> family == Family.ENUM || document;
                        case PLACE -> family == Family.FLOAT || family == Family.NUMERIC || document;
                    };
        }
    }

    /** What may follow the telling word, as in {@code password_hash} and {@code phone_2}. */
    private static final String ENDINGS =
            "(_(hash|digest|salt|encrypted|normalized|normalised|lower|canonical|constraint|home|work|mobile|old|new|amount))?_?\\d?";

    /** These start the names of counts and settings. */
    private static final Pattern ABOUT = Pattern.compile("(is|has|num|n|max|min|use|allow|require|show|send|count)_.*");

    private static final Pattern PEOPLE = Pattern.compile(
            "(.*_)?(user|customer|client|employee|staff|person|people|patient|member|contact|student|teacher|doctor|author|subscriber"
                    + "|guest|candidate|applicant|profile|account|owner|driver|passenger|tenant|resident|donor|lead|address|payroll)(e?s)?"
                    + "(_(entity|data|details?|info|records?))?");

    private static final Pattern OF_CREDENTIALS = Pattern.compile(".*(token|api_?key|credential)s?");
    private static final Pattern CREDENTIAL_ITSELF = Pattern.compile("(key|token)" + ENDINGS);

    private static final Map<Personal, Pattern> VALUES = new EnumMap<>(Map.of(
            EMAIL, Pattern.compile("[^\\s@:/]+@[\\p{L}\\d.-]+\\.\\p{L}{2,}"),
            NETWORK, Pattern.compile("((25[0-5]|2[0-4]\\d|1?\\d?\\d)\\.){3}(25[0-5]|2[0-4]\\d|1?\\d?\\d)(/32)?"),
            PHONE, Pattern.compile("\\+\\d[\\d ()./-]{6,18}\\d|(\\(\\d{3}\\) ?|\\d{3}[.-])\\d{3}[.-]\\d{4}"),
            CREDENTIAL,
                    Pattern.compile(
                            "(\\$2[aby]\\$|\\$argon2|argon2\\$|pbkdf2[_:-]|\\$?scrypt[$:]|\\$[56]\\$|SCRAM-SHA-|eyJ[\\w-]+\\.eyJ).*"),
            IDENTIFIER, Pattern.compile("\\d{3}-\\d\\d-\\d{4}")));

    private static final Pattern IBAN = Pattern.compile("[A-Z]{2}\\d\\d[A-Z\\d]{11,30}");
    private static final Pattern CARD = Pattern.compile("[2-6]\\d{14,15}");

    private final String description;
    private final Types types;
    private final Pattern names;
    private final @Nullable Pattern namesAmongPeople;

    /** @param namesAmongPeople those that are telling only in a table of people */
    Personal(String description, Types types, String names, @Nullable String namesAmongPeople) {
        this.description = description;
        this.types = types;
        this.names = Pattern.compile("(.*_)?(" + names + ")" + ENDINGS);
        this.namesAmongPeople =
                namesAmongPeople == null ? null : Pattern.compile("(.*_)?(" + namesAmongPeople + ")" + ENDINGS);
    }

    String description() {
        return description;
    }

    static boolean namesPeople(String table) {
        return PEOPLE.matcher(words(table)).matches();
    }

    /** @param document whether the type is JSON, an array or the like */
    static Optional<Personal> byName(String column, Family family, boolean document, boolean amongPeople) {
        String name = words(column);
        if (ABOUT.matcher(name).matches()) {
            return Optional.empty();
        }
        if (amongPeople && name.equals("name") && family == Family.TEXT) {
            return Optional.of(NAME);
        }
        return Stream.of(values())
                .filter(it -> it.types.include(family, document)
                        && (it.names.matcher(name).matches()
                                || (amongPeople
                                        && it.namesAmongPeople != null
                                        && it.namesAmongPeople.matcher(name).matches())))
                .findFirst();
    }

    /** As Django's {@code authtoken_token.key} and Rails's {@code api_keys.token_digest} are. */
    static boolean isCredential(String table, String column, Family family) {
        return Types.SECRET.include(family, false)
                && OF_CREDENTIALS.matcher(words(table)).matches()
                && CREDENTIAL_ITSELF.matcher(words(column)).matches();
    }

    static Optional<Personal> byValue(String value) {
        String packed = value.replace(" ", "").replace("-", "");
        if ((IBAN.matcher(packed).matches() && isIban(packed))
                || (CARD.matcher(packed).matches() && isCard(packed))) {
            return Optional.of(PAYMENT);
        }
        return VALUES.entrySet().stream()
                .filter(it -> it.getValue().matcher(value).matches())
                .map(Map.Entry::getKey)
                .findFirst();
    }

    /** In lower case, with an underscore between the words. */
    private static String words(String name) {
        return name.replaceAll("(?<=[a-z])(?=[A-Z])|[ .-]", "_").toLowerCase(Locale.ROOT);
    }

    private static boolean isIban(String text) {
        int rest = 0;
        for (char each : (text.substring(4) + text.substring(0, 4)).toCharArray()) {
            int digit = Character.digit(each, 36);
            rest = (rest * (digit < 10 ? 10 : 100) + digit) % 97;
        }
        return rest == 1;
    }

    /** Luhn's check. */
    private static boolean isCard(String digits) {
        int sum = 0;
        for (int i = 0; i < digits.length(); i++) {
            int digit = (digits.charAt(digits.length() - 1 - i) - '0') << (i % 2);
            sum += digit / 10 + digit % 10;
        }
        return sum % 10 == 0;
    }
}
