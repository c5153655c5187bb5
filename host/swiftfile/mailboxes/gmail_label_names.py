"""The names of Gmail's own labels in a Takeout."""

# A Takeout lists a message's state among its labels. Gmail reserves these names.
STATE_LABELS = """
    Opened, Unread, Important, Starred, Snoozed, Muted, Geöffnet, Ungelesen, Wichtig, Markiert,
    Ouvert, Ouverts, Non lu, Non lus, Importants, Suivis, Favoris, Messages suivis, Abierto,
    Abiertos, No leído, No leídos, Importante, Importantes, Destacado, Destacados, Aperto, Aperti,
    Da leggere, Non letto, Non letti, Importanti, Speciali, Aberto, Aberta, Abertos, Não lida,
    Não lidas, Não lido, Com estrela, Geopend, Ongelezen, Belangrijk, Met ster, Otwarte,
    Nieprzeczytane, Ważne, Oznaczone gwiazdką, Otevřeno, Otevřené, Nepřečtené, Důležité,
    S hvězdičkou, Öppnat, Öppnade, Oläst, Olästa, Viktigt, Stjärnmärkt, Åbnet, Ulæst, Ulæste,
    Vigtig, Vigtigt, Stjernemarkeret, Åpnet, Ulest, Uleste, Viktig, Stjernemerket, Avattu,
    Lukematon, Lukemattomat, Tärkeä, Tärkeät, Tähdellä merkityt, Megnyitva, Olvasatlan, Fontos,
    Csillagozott, Μη αναγνωσμένα, Σημαντικά, Με αστέρι, Açıldı, Okunmamış, Önemli, Yıldızlı,
    Открытые, Просмотренные, Непрочитанные, Важное, Важные, Помеченные, Відкриті, Непрочитані,
    Важливі, Із зірочкою, 開封済み, 未読, 重要, スター付き, 已打开, 未读, 已加星标, 已開啟, 未讀取,
    重要郵件, 已加星號, 열림, 읽지 않음, 중요, 중요편지함, 별표편지함"""

# Semicolons separate these fields: Inbox; Archived; Sent; Trash; Spam; Drafts; states; the word
# "Category". Commas separate variants. Only one language applies to a Takeout.
LABELS_BY_LANGUAGE = {
    "ar": """
        البريد الوارد; مؤرشفة, تمت الأرشفة, الأرشيف; المرسلة, المُرسَلة, البريد المرسل;
        المهملات; الرسائل غير المرغوب فيها; المسودات, مسودة; مفتوحة, تم الفتح, غير مقروءة, مهم,
        مهمة, المميّزة بنجمة, المميزة بنجمة; الفئة, فئة""",
    "bg": """
        Вх. поща, Входяща поща; Архивирани, Архивирано; Изпратени, Изпратено; Кошче; Спам;
        Чернови; Отворени, Отворено, Непрочетени, Важни, Важно, Със звезда; Категория""",
    "ca": """
        Safata d'entrada; Arxivat, Arxivats, Arxivada, Arxivades, Missatges arxivats; Enviat,
        Enviats; Paperera; Correu brossa; Esborrany, Esborranys; Obert, Oberts, Oberta,
        No llegit, No llegits, Important, Importants, Destacat, Destacats, Posposats; Categoria""",
    "cs": """
        Doručená pošta; Archivováno, Archivované; Odesláno, Odeslané; Koš; Spam; Koncepty;
        Otevřeno, Nepřečteno, Odloženo; Kategorie""",
    "da": """
        Indbakke; Arkiveret, Arkiverede; Sendt, Sendte; Papirkurv; Spam; Kladde, Kladder; Åbnet,
        Åbnede, Udsat; Kategori, Kategorien""",
    "de": """
        Posteingang; Archiviert; Gesendet; Papierkorb; Spam; Entwurf, Entwürfe; Geöffnet,
        Ungelesen, Zurückgestellt, Ignoriert; Kategorie""",
    "el": """
        Εισερχόμενα; Αρχειοθετημένα, Αρχειοθετήθηκε; Απεσταλμένα; Κάδος απορριμμάτων;
        Ανεπιθύμητα; Πρόχειρα; Ανοιγμένα, Ανοίχτηκε, Σε αναβολή; Κατηγορία""",
    "es": """
        Recibidos; Archivado, Archivados; Enviado, Enviados; Papelera; Spam; Borrador,
        Borradores; Abierto, Abiertos, Sin leer, Pospuestos, Silenciados; Categoría""",
    "et": """
        Postkast; Arhiivitud; Saadetud; Prügikast; Rämpspost; Mustandid; Avatud, Lugemata,
        Tähtis, Tähtsad, Tärniga; Kategooria""",
    "eu": """
        Sarrera-ontzia; Artxibatuta, Artxibatutakoak; Bidalita, Bidalitakoak; Zaborrontzia;
        Spama; Zirriborroak; Irekita, Irakurri gabe, Irakurri gabeak, Garrantzitsua,
        Garrantzitsuak, Izardunak; Kategoria""",
    "fa": """
        صندوق ورودی; بایگانی‌شده, بایگانی شده; ارسال‌شده, ارسال شده; سطل زباله; هرزنامه;
        پیش‌نویس‌ها; بازشده, باز شده, خوانده‌نشده, مهم, ستاره‌دار; دسته""",
    "fi": """
        Postilaatikko; Arkistoitu, Arkistoidut; Lähetetty, Lähetetyt; Roskakori; Roskaposti;
        Luonnos, Luonnokset; Avattu, Avatut, Torkussa; Luokka, Kategoria""",
    "fr": """
        Boîte de réception; Archivé, Archivés, Messages archivés; Envoyé, Envoyés,
        Messages envoyés; Corbeille; Spam; Brouillon, Brouillons; Ouvert, Non lus,
        Messages ouverts, Messages non lus, Messages importants, En attente; Catégorie""",
    "gl": """
        Caixa de entrada; Arquivada, Arquivadas; Enviada, Enviadas; Papeleira; Spam; Borradores;
        Aberta, Abertas, Non lidas, Sen ler, Marcadas con estrela; Categoría""",
    "he": """
        דואר נכנס, תיבת דואר נכנס; בארכיון, הועבר לארכיון, ארכיון; נשלח, דואר יוצא; אשפה; ספאם;
        טיוטות; נפתח, נפתחו, לא נקרא, לא נקראו, חשוב, מסומן בכוכב; קטגוריה""",
    "hi": """
        इनबॉक्स; संग्रहित, संग्रहीत, संग्रह किए गए; भेजे गए, भेजा गया; ट्रैश; स्पैम; ड्राफ़्ट;
        खोला गया, खोले गए, नहीं पढ़े गए, अपठित, महत्वपूर्ण, ज़रूरी, तारांकित; श्रेणी, कैटगरी""",
    "hr": """
        Pristigla pošta; Arhivirano; Poslano; Otpad, Smeće; Neželjena pošta; Skice; Otvoreno,
        Nepročitano, Važno, Sa zvjezdicom; Kategorija""",
    "hu": """
        Beérkező levelek; Archivált, Archiválva; Elküldött, Elküldve; Kuka; Spam; Piszkozatok;
        Megnyitva, Megnyitott, Elhalasztva; Kategória""",
    "id": """
        Kotak Masuk; Diarsipkan; Terkirim; Sampah, Tong Sampah; Spam; Draf; Dibuka,
        Belum dibaca, Penting, Berbintang, Ditunda; Kategori""",
    "it": """
        Posta in arrivo; Archiviato, Archiviati; Inviato, Inviati; Cestino; Spam; Bozza, Bozze;
        Aperto, Aperti, Posticipati; Categoria""",
    "ja": """
        受信トレイ; アーカイブ済み; 送信済み; ゴミ箱; 迷惑メール; 下書き; 開封済み, 開封, 既読,
        スヌーズ中; カテゴリ""",
    "ko": """
        받은편지함; 보관처리됨, 보관됨; 보낸편지함; 휴지통; 스팸함; 임시보관함; 열림, 열어봄,
        읽지않음, 별표; 카테고리""",
    "lt": """
        Gautieji; Archyvuota, Suarchyvuota; Išsiųsta, Išsiųsti; Šiukšliadėžė; Šlamštas;
        Juodraščiai; Atidaryta, Neskaityta, Neskaityti, Svarbu, Svarbūs, Pažymėti žvaigždute;
        Kategorija""",
    "lv": """
        Iesūtne; Arhivēts, Arhivētie; Nosūtīts, Nosūtītie; Atkritne; Mēstules; Melnraksti;
        Atvērts, Nelasīts, Nelasītie, Svarīgi, Atzīmēti ar zvaigznīti; Kategorija""",
    "ms": """
        Peti Masuk; Diarkibkan; Dihantar; Sampah; Spam; Draf; Dibuka, Belum dibaca, Penting,
        Dibintangi; Kategori""",
    "nl": """
        Postvak IN; Gearchiveerd; Verzonden; Prullenbak; Spam; Concept, Concepten; Geopend,
        Gesnoozed; Categorie""",
    "no": """
        Innboks; Arkivert, Arkiverte; Sendt; Papirkurv; Søppelpost; Utkast; Åpnet, Utsatt;
        Kategori, Kategorien""",
    "pl": """
        Odebrane; Zarchiwizowane; Wysłane; Kosz; Spam; Wersje robocze; Otwarte, Otwarto,
        Odłożone; Kategoria""",
    "pt": """
        Caixa de entrada; Arquivado, Arquivada, Arquivadas; Enviado, Enviada; Lixeira; Spam;
        Rascunho, Rascunhos; Aberto, Abertas, Não lidos, Adiados, Marcado com estrela; Categoria""",
    "ro": """
        Mesaje primite; Arhivat, Arhivate; Trimis, Trimise, Mesaje trimise; Coș de gunoi; Spam;
        Mesaje nefinalizate; Deschis, Deschise, Necitit, Necitite, Importante, Cu stea;
        Categorie, Categoria""",
    "ru": """
        Входящие; В архиве, Архивированные, Заархивировано; Отправлено, Отправленные; Корзина;
        Спам; Черновики; Открыто, Прочитанные, Отложенные; Категория""",
    "sk": """
        Doručené, Doručená pošta; Archivované; Odoslané; Kôš; Spam; Koncepty; Otvorené,
        Neprečítané, Dôležité, S hviezdičkou; Kategória""",
    "sl": """
        Prejeto, Nabiralnik; Arhivirano; Poslano; Smetnjak; Vsiljena pošta; Osnutki; Odprto,
        Neprebrano, Pomembno, Z zvezdico; Kategorija""",
    "sr": """
        Примљене, Пријемно сандуче; Архивирано, Архивиране; Послато, Послате; Отпад; Непожељне;
        Недовршене; Отворено, Непрочитано, Непрочитане, Важно, Са звездицом; Категорија""",
    "sv": """
        Inkorgen; Arkiverat, Arkiverade; Skickat, Skickade; Papperskorgen; Skräppost; Utkast;
        Öppnat, Viktiga, Stjärnmärkta; Kategori, Kategorin""",
    "th": """
        กล่องจดหมาย; เก็บถาวร, เก็บถาวรแล้ว; ส่งแล้ว; ถังขยะ; จดหมายขยะ, สแปม; ร่างจดหมาย;
        เปิดแล้ว, ยังไม่อ่าน, ยังไม่ได้อ่าน, สำคัญ, ติดดาว; หมวดหมู่""",
    "tr": """
        Gelen Kutusu; Arşivlendi, Arşivlenenler, Arşivlenmiş; Gönderildi, Gönderilenler;
        Çöp Kutusu; Spam; Taslaklar; Açıldı, Açılmış, Okunmadı, Ertelenenler; Kategori""",
    "uk": """
        Вхідні; Заархівовано, Заархівовані, В архіві; Надіслано, Надіслані; Кошик; Спам;
        Чернетки; Відкрито, Відкладені; Категорія""",
    "vi": """
        Hộp thư đến; Đã lưu trữ; Đã gửi; Thùng rác; Thư rác; Thư nháp; Đã mở, Chưa đọc,
        Quan trọng, Có gắn dấu sao, Được gắn dấu sao; Danh mục""",
    "zh": """
        收件箱, 收件匣; 已归档, 已封存; 已发送, 已傳送, 寄件備份; 已删除邮件, 垃圾桶; 垃圾邮件,
        垃圾郵件; 草稿; 已打开, 已開啟, 未讀, 已延后; 类别, 類別""",
}
