"""Stop words, which are never shown as the reason for a suggestion.

Ranking does not use this list. In a small mailbox, "your" can occur in one folder only, but it does
not explain a suggestion to the user. Words of one or two letters are excluded by their length.
"""

_STOP_WORDS_BY_LANGUAGE = {
    "English": """
        about after again all also and any are been before being best but can could dear did does
        don each for from fwd get had has have hello her here him his how into its just let may more
        much must not now off one only other our out over please regards see she should some such
        than thank thanks that the their them then there these they this those too very was were
        what when where which while who why will with would yes you your yours""",
    "German": """
        aber alle als auch auf aus bei bis bitte danke das dass dein deine dem den der des dich die
        diese dir ein eine einem einen einer für geehrte geehrter grüsse haben hallo hat ich ihnen
        ihr ihre ihren ist kann liebe lieber mein meine mich mir mit nach nicht noch nur oder sehr
        sich sie sind über und uns unser unsere vom von vor war was wenn werden wie wir wird zum
        zur""",
    "French": """
        aux avec avez bonjour ces cette cordialement dans des elle est les leur mais merci mes mon
        nos notre nous ont par pas plus pour que qui ses son sont sur tes ton tous tout une vos
        votre vous""",
    "Spanish and Portuguese": """
        com como con das del dos ela ele esta este gracias hola las los mais más nos não obrigado
        olá para pero por saludos seu seus sin sua suas sus também todo tus uma una usted você""",
    "Italian": """
        alla anche che ciao dei della grazie gli nel nella non per più questa questo sono suo tua
        tuo""",
    "Dutch": """
        aan bij dat deze dit een groet heeft het jouw maar met naar niet ons onze ook van voor wij
        zijn""",
    "Polish and Russian": """
        ale czy dla jak jest nie oraz się twoja twoje twój ваш ваша ваше вам вас вы для за из как мы
        на не от по что это""",
}

STOP_WORDS = frozenset(" ".join(_STOP_WORDS_BY_LANGUAGE.values()).split())
