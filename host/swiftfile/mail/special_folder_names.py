"""The names that servers and mail clients give to special folders, in about twenty languages.

Each list is one comma-separated string.
"""

import re
from unicodedata import normalize

# The keys are the values of `roles.Role`. A name is omitted if it is equally likely to be a user's
# topic: Archivos (files), Modelos and Modelli (models), Maler (painter), Todos, Entrada and Bulk.
NAMES_BY_ROLE = {
    "inbox": """
        Inbox, Posteingang, Boîte de réception, Courrier entrant, Bandeja de entrada, Recibidos,
        Posta in arrivo, Caixa de entrada, Postvak IN, Odebrane, Skrzynka odbiorcza,
        Doručená pošta, Inkorg, Inkorgen, Indbakke, Innboks, Saapuneet, Beérkezett üzenetek,
        Beérkező levelek, Εισερχόμενα, Gelen Kutusu, Входящие, Вхідні, 受信トレイ, 受信箱, 收件箱,
        收件匣, 받은 편지함, 받은편지함""",
    "archive": """
        Archive, Archives, Archived, Archiv, Archiviert, Archivés, Archivo, Archivados, Archivio,
        Archivi, Archiviati, Arquivo, Arquivo Morto, Arquivamento, Arquivados, Archief, Archieven,
        Gearchiveerd, Archiwum, Zarchiwizowane, Arkiv, Arkisto, Archívum, Αρχειοθήκη, Arşiv,
        Arşivler, Архив, Архивы, Архів, Архіви, アーカイブ, アーカイブ済み, 归档, 存档, 封存, 備存,
        보관함, 저장 편지함""",
    "trash": """
        Trash, Bin, Deleted, Deleted Items, Deleted Messages, Wastebasket, Papierkorb, Gelöscht,
        Gelöschte Elemente, Gelöschte Objekte, Corbeille, Éléments supprimés, Messages supprimés,
        Papelera, Elementos eliminados, Cestino, Posta eliminata, Lixeira, Lixo, Itens Excluídos,
        Itens Eliminados, Prullenbak, Prullenmand, Verwijderde items, Kosz, Elementy usunięte, Koš,
        Odstraněná pošta, Papperskorg, Papperskorgen, Borttaget, Borttagna objekt, Papirkurv,
        Slettet post, Slettede elementer, Søppel, Roskakori, Poistetut, Kuka, Törölt elemek,
        Απορρίμματα, Κάδος απορριμμάτων, Διαγραμμένα, Çöp Kutusu, Silinmiş Öğeler, Корзина,
        Удалённые, Удаленные, Кошик, Смітник, Видалені, ごみ箱, ゴミ箱, 削除済みアイテム, 废件箱,
        已删除, 已删除邮件, 垃圾桶, 刪除的郵件, 휴지통, 지운 편지함""",
    "junk": """
        Junk, Junk Mail, Junk E-mail, Junk Email, Spam, Bulk Mail, Spamverdacht, Indésirables,
        Courrier indésirable, Pourriel, Pourriels, Correo no deseado, Mensaje no deseado,
        Posta indesiderata, Indesiderata, Lixo eletrônico, Lixo eletrónico, Ongewenste e-mail,
        Niechciane, Wiadomości-śmieci, Nevyžádaná, Nevyžádaná pošta, Skräppost, Uønsket mail,
        Uønsket post, Søppelpost, Roskaposti, Levélszemét, Ανεπιθύμητα, Ανεπιθύμητο,
        Gereksiz E-posta, Спам, Нежелательная почта, 迷惑メール, 垃圾邮件, 垃圾郵件, 垃圾信, 스팸,
        스팸함, 정크 메일""",
    "sent": """
        Sent, Sent Items, Sent Mail, Sent Messages, Gesendet, Gesendete Elemente, Gesendete Objekte,
        Envoyés, Éléments envoyés, Messages envoyés, Enviados, Elementos enviados, Posta inviata,
        Inviata, Inviati, Enviadas, Itens Enviados, E-mails enviados, Correio enviado, Verzonden,
        Verzonden items, Verzonden berichten, Wysłane, Elementy wysłane, Odeslané, Odeslaná pošta,
        Skickat, Skickade objekt, Sendt, Sendt post, Sendte elementer, Lähetetyt, Elküldött elemek,
        Elküldött levelek, Απεσταλμένα, Gönderilmiş, Gönderilmiş Öğeler, Gönderilmiş Postalar,
        Отправленные, Надіслані, 送信済み, 送信済みトレイ, 送信済みアイテム, 送信済みメール, 已发送,
        已发送消息, 已发送邮件, 已发邮件, 寄件備份, 보낸 편지함, 보낸편지함""",
    "unsent": """
        Drafts, Draft, Templates, Outbox, Unsent Messages, Entwürfe, Vorlagen, Postausgang,
        Brouillons, Boîte d'envoi, Messages en attente, Borradores, Bandeja de salida, Bozze,
        Posta in uscita, Rascunhos, Caixa de saída, Concepten, Sjablonen, Postvak UIT, Szkice,
        Wersje robocze, Kopie robocze, Szablony, Skrzynka nadawcza, Koncepty, Šablony,
        Pošta k odeslání, Utkast, Utkorg, Utkorgen, Kladder, Udbakke, Utboks, Luonnokset, Lähtevät,
        Piszkozatok, Postázandó üzenetek, Πρόχειρα, Προσχέδια, Εξερχόμενα, Taslaklar, Giden Kutusu,
        Черновики, Шаблоны, Исходящие, Чернетки, Шаблони, 下書き, テンプレート, 送信トレイ, 草稿,
        草稿箱, 发件箱, 寄件匣, 임시 보관함, 임시보관함, 보낼 편지함""",
    "all-mail": """
        All Mail, Alle Nachrichten, Tous les messages, Tutti i messaggi, Todos os e-mails,
        Todo o correio, Alle e-mail, Všechny zprávy, All e-post, Alle mails, Kaikki viestit,
        Összes levél, Όλα τα μηνύματα, Tüm Postalar, Вся почта, Уся пошта, すべてのメール, 所有邮件,
        所有郵件, 전체보관함""",
}


def normalize_name(name: str) -> str:
    """Normalize case, punctuation and Unicode composition (macOS decomposes file names)."""
    text = normalize("NFKC", name).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    words = re.split(r"[\s_-]+", text)
    return " ".join(words).strip()


ROLE_VALUE_BY_NAME = {
    normalize_name(name): role for role, names in NAMES_BY_ROLE.items() for name in names.split(",")
}
