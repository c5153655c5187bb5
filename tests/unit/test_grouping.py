"""`Filer.group_messages`."""

from random import Random

import pytest
from backlog_mail import (
    USER,
    make_list_mail,
    make_mail,
    make_newsletter,
    make_receipts,
    make_unrelated_mail,
    make_words,
    strip_to_envelope,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic_mail import learn_filings, make_mailbox, make_message

from swiftfile import ARCHIVE, INBOX, TRASH, Document, Filer, Group
from swiftfile.mail.message import Message


def group_mails(filer, mails, **options):
    """Return (messages as a set, folder, name) for each group, and check the partition."""
    groups = filer.group_messages(mails, **options)
    assert sorted(index for group in groups for index in group.indexes) == list(range(len(mails)))
    return [({mails[index] for index in indexes}, folder, name) for indexes, folder, name in groups]


def find_filed_mail(groups, folder):
    return {mail for mails, target, _ in groups if target == folder for mail in mails}


def test_no_mail_gives_no_group_and_one_message_gives_one():
    assert Filer().group_messages([]) == []
    assert Filer().group_messages(iter([b"Subject: Hello"])) == [Group([0], None, None)]


@pytest.mark.parametrize("arguments", [{"mails": b"Subject: a"}, {"mails": [], "among": "Taxes"}])
def test_a_single_value_is_rejected_in_place_of_a_collection(arguments):
    with pytest.raises(TypeError, match="collection"):
        Filer().group_messages(**arguments)


@pytest.mark.parametrize(
    "convert", [lambda mail: mail, strip_to_envelope], ids=["full", "envelope"]
)
def test_without_folders_lists_senders_and_topics_are_named_groups_and_the_largest_is_first(
    convert,
):
    newsletter, chess, birds, receipts, unrelated = (
        list(map(convert, mails))
        for mails in (
            make_newsletter(150),
            make_list_mail("chess", 90),
            make_list_mail("birds", 45),
            make_receipts(20),
            make_unrelated_mail(30),
        )
    )
    mails = newsletter + chess + birds + receipts + unrelated
    Random(1).shuffle(mails)
    groups = group_mails(Filer(), mails)
    assert groups[:4] == [
        (set(newsletter), None, "Garden Weekly"),
        (set(chess), None, "chess"),
        (set(birds), None, "birds"),
        (set(receipts), None, "Receipt for order"),
    ]
    assert groups == group_mails(Filer(), mails[::-1])


def test_two_small_senders_with_the_same_boilerplate_are_two_groups():
    def make_series(word, count):
        body = f"Dear reader, more on {word} matters."
        return [
            make_mail(word, n, f"{word}@{word}.example", f"{word} {n}", body=body)
            for n in range(count)
        ]

    series = [make_series("choir", 4), make_series("lottery", 3)]
    groups = group_mails(Filer(), [mail for mails in series for mail in mails])
    assert [mails for mails, _, _ in groups] == list(map(set, series))


def test_documents_are_grouped_alike_but_have_no_name():
    mails = make_newsletter(20) + make_list_mail("chess", 30)
    named_groups = Filer().group_messages(mails)
    expected = [group._replace(name=None) for group in named_groups]
    assert Filer().group_messages(map(Document.of, mails)) == expected


def test_envelopes_join_the_list_of_the_messages_that_were_read():
    mails = make_list_mail("chess", 60)
    mails[:40] = map(strip_to_envelope, mails[:40])
    assert group_mails(Filer(), mails) == [(set(mails), None, "chess")]


def test_a_list_with_few_discussions_is_recognised_by_the_tag_in_its_subjects():
    mails = [
        strip_to_envelope(mail)._replace(subject=f"{'Re: ' * (n % 2)}[Go Club] {make_words(n, 5)}")
        for n, mail in enumerate(make_list_mail("go", 40))
    ]
    assert group_mails(Filer(), mails + make_newsletter(5))[0] == (set(mails), None, "Go Club")


def test_the_users_own_address_is_no_list():
    mails = [strip_to_envelope(mail)._replace(to=USER) for mail in make_list_mail("chess", 60)]
    filer = Filer()
    filer.set_own_addresses([USER])
    assert len(group_mails(filer, mails)[0][0]) < 30


def test_a_conversation_stays_together_and_is_named_by_its_subject():
    first = make_mail("roof", 0, "ann@a.example", "Roof repair")
    reply = make_mail(
        "roof", 90, "bob@b.example", "AW: Roof repair", references=(first.message_id,)
    )
    groups = group_mails(Filer(), [first, *make_unrelated_mail(20), reply])
    assert groups[0] == ({first, reply}, None, "Roof repair")


@pytest.mark.parametrize(
    ("subject", "expected_name"),
    [
        ("Ihre Rechnung {}", "Rechnung"),
        ("Ваш заказ № {} отправлен", "Отправлен"),
        ("{}: ご注文の確認", "ご注文の確認"),
        ("订单确认 {}", "订单确认"),
        ("{} ใบเสร็จรับเงิน", "ใบเสร็จรับเงิน"),
        ("{} فاتورة الشراء", "فاتورة الشراء"),
        ("{} Build failed: web/app.js", "Build failed web app js"),
    ],
)
def test_a_name_is_proposed_from_subjects_in_any_language(subject, expected_name):
    mails = make_receipts(12, subject) + make_unrelated_mail(20)
    assert group_mails(Filer(), mails)[0] == (set(mails[:12]), None, expected_name)


@pytest.mark.parametrize(
    ("sender", "expected_name"),
    [
        ("noreply@mail.kite.co.uk", "Kite"),
        ("No-Reply <x@kite.example>", "Kite"),
        ('"~Kite/Shop 100%." <x@kite.example>', "Kite Shop 100"),
        ("凧の店 <x@kite.example>", "凧の店"),
        ("Kite\u202eShop\ufeff\uffff <x@kite.example>", "KiteShop"),
        ("بادبادک\u200cها <x@kite.example>", "بادبادک\u200cها"),
        ("\u3164 <x@kite.example>", "Kite"),
        ("INBOX <x@kite.example>", "Kite"),
        ("Papierkorb <x@kite.example>", "Kite"),
        ("Nul <x@kite.example>", "Kite"),
        ("x@trash.example", None),
    ],
)
def test_a_senders_name_is_valid_for_a_folder(sender, expected_name):
    assert Filer().group_messages(make_newsletter(6, sender))[0].name == expected_name


@pytest.mark.parametrize(
    ("folder", "subject"),
    [
        ("Money/Receipts", "Your receipt {}"),
        ("Rechnungen", "Ihre RECHNUNG {}"),
        ("Заказы", "Ваш заказ {}"),
        ("注文", "ご注文の確認 {}"),
    ],
)
def test_an_empty_folder_is_offered_for_the_mail_that_fits_its_name(folder, subject):
    receipts = make_receipts(12, subject)
    received = make_mail("job", 0, "hr@firm.example", "We received your application")
    mails = [*receipts, received, *make_newsletter(30), *make_unrelated_mail(20)]
    groups = group_mails(Filer(), mails, among=[folder, "Holidays"])
    assert [group for group in groups if group[1]] == [(set(receipts), folder, None)]


def test_a_display_name_and_a_subject_tag_are_counted_in_any_letter_case():
    conversions = [str, str.upper, str.lower] * 2
    newsletter = [
        mail._replace(sender=convert(mail.sender))
        for mail, convert in zip(make_newsletter(6), conversions, strict=True)
    ]
    assert Filer().group_messages(newsletter)[0].name.lower() == "garden weekly"
    list_mail = [
        mail._replace(subject=convert(f"[Chess] {mail.subject}"))
        for mail, convert in zip(make_list_mail("list17", 6), conversions, strict=True)
    ]
    assert Filer().group_messages(list_mail)[0].name.lower() == "chess"


def test_a_folder_in_among_must_be_a_string():
    with pytest.raises(TypeError, match="must be a string, not int"):
        Filer().group_messages(make_newsletter(6), among=[1])


def test_a_name_that_exists_is_offered_as_that_folder():
    filer = Filer()
    filer.name_folder("id7", "Hobbies/CHESS")
    mails = make_list_mail("chess", 30)
    assert group_mails(filer, mails) == [(set(mails), "id7", None)]


def test_a_retired_folder_is_not_offered_although_its_name_fits():
    filer = Filer()
    filer.name_folder("old", "Chess")
    filer.name_folder("new", "Games")
    filer.set_successors({"old": "new"})
    assert [group.folder for group in filer.group_messages(make_list_mail("chess", 30))] == [None]


@pytest.mark.parametrize("target", ["Reading", TRASH, ARCHIVE])
def test_filing_or_deleting_some_messages_trains_the_target_of_similar_messages(target):
    newsletter, chess = make_newsletter(60), make_list_mail("chess", 60)
    filer = Filer()
    for mail in newsletter[:40] + chess:
        filer.learn(mail, INBOX, chosen=False)
    with filer.batch():
        learn_filings(filer, [(mail, target) for mail in newsletter[40:]])
    groups = group_mails(filer, newsletter[:40] + chess)
    assert find_filed_mail(groups, target) == set(newsletter[:40])
    assert (set(chess), None, "chess") in groups


@pytest.mark.parametrize("ranker", ["fused", "aim"])
def test_only_allowed_folders_are_offered(ranker):
    filer = learn_filings(Filer(ranker=ranker), make_mailbox(200))
    tax = [make_message("tax", serial) for serial in range(300, 320)]
    chess = [make_message("chess", serial) for serial in range(320, 340)]
    groups = group_mails(filer, tax + chess, among=["tax", "garden"])
    # AIM's shares are too flat to be a good suggestion.
    assert ranker == "aim" or find_filed_mail(groups, "tax") == set(tax)
    assert {folder for _, folder, _ in groups} <= {"tax", None}


def test_a_weak_prediction_is_not_in_the_group_of_confident_ones():
    filer = learn_filings(Filer(), make_mailbox(200))
    confident = [make_message("tax", n) for n in range(300, 340)]
    uncertain = [
        mail._replace(body=f"{mail.body} tax{n}x") for n, mail in enumerate(make_unrelated_mail(20))
    ]
    assert {filer.suggest(mail)[0].folder for mail in confident + uncertain} == {"tax"}
    assert group_mails(filer, confident + uncertain)[0] == (set(confident), "tax", None)


def test_a_sender_is_split_when_its_mail_goes_to_two_folders():
    def make_series(word):
        body = make_words(word, 20)
        return [make_mail(word, n, "x@shop.example", f"{word} {n}", body=body) for n in range(40)]

    orders, offers = make_series("order"), make_series("sale")
    filer = Filer()
    for order, offer in zip(orders[:20], offers[:20], strict=True):
        learn_filings(filer, [(order, "Paid"), (offer, TRASH)])
    groups = group_mails(filer, orders[20:] + offers[20:])
    assert find_filed_mail(groups, "Paid") == set(orders[20:])
    assert find_filed_mail(groups, TRASH) == set(offers[20:])


def test_grouping_learns_nothing():
    filer = learn_filings(Filer(), make_mailbox(50))
    mail = make_message("tax", 99)
    before = filer.centroids(), filer.suggest(mail)
    filer.group_messages([mail, *make_newsletter(10)])
    assert (filer.centroids(), filer.suggest(mail)) == before


_TEXTS = st.text(max_size=12) | st.sampled_from(["", "Re: a", "İß 注文", "a@b", "[x] <a@b.c>"])


@settings(max_examples=60, deadline=None)
@given(
    st.lists(
        st.builds(
            Message,
            key=st.integers(0, 5),
            date=st.integers(0, 1 << 40),
            sender=_TEXTS,
            to=_TEXTS,
            subject=_TEXTS,
            message_id=_TEXTS,
            list_id=_TEXTS,
        ),
        max_size=6,
    ),
    st.integers(1, 6),
    st.lists(_TEXTS.filter(bool), max_size=2),
)
def test_any_mail_is_partitioned(mails, copy_count, empty_folders):
    filer = learn_filings(Filer(), make_mailbox(4))
    for _, _, name in group_mails(filer, mails * copy_count, among=["tax", *empty_folders]):
        assert name is None or (name == name.strip() != "" and "/" not in name)
