"""The one table of German, French, Spanish, Portuguese, Italian and Chinese terms."""

import re
import unicodedata

# English term -> its translations, in that order of languages. A term that can mean a garment's
# flat width, such as Brustweite, is left out.
TRANSLATIONS = {
    "id": "Kennung, identifiant, identificador, identificativo, 编号, 編號",
    "name": "nom, nombre, nome, 姓名",
    "first name": "Vorname, prénom",
    "last name": "Nachname, nom de famille, apellido, apellidos, sobrenome, apelido, cognome",
    "team": "équipe, equipo, equipe, equipa, squadra, 团队",
    "department": "Abteilung, département, departamento, reparto, 部门, 部門",
    "height": "Körpergröße, Körperhöhe, estatura, altura, altezza, statura, hauteur, 身高",
    "weight": "Gewicht, Körpergewicht, poids, peso, 体重, 體重",
    "age": "Alter, âge, edad, idade, età, 年龄, 年齡",
    "sex": "Geschlecht, sexe, genre, sexo, género, gênero, sesso, genere, 性别, 性別",
    "female": "weiblich, Frau, Frauen, Damen, femme, femmes, féminin, mujer, mujeres, femenino, "
    "mulher, mulheres, feminino, donna, donne, femmina, femminile, 女, 女性, 女士",
    "male": "männlich, Mann, Männer, Herren, homme, hommes, masculin, hombre, hombres, varón, "
    "masculino, homem, homens, uomo, uomini, maschio, maschile, 男, 男性, 男士",
    "size": "Größe, Größen, Konfektionsgröße, taille, tailles, talla, tallas, tamanho, tamanhos, "
    "taglia, taglie, 尺码, 尺碼, 尺寸, 码数, 号型",
    "chart": "Größentabelle, Maßtabelle, guide des tailles, guía de tallas, tabela de tamanhos, "
    "tabela de medidas, guida alle taglie, 尺码表",
    "garment": "Kleidungsstück, vêtement, prenda, peça, indumento",
    "head": "Kopf, tête, cabeza, cabeça, testa, 头围, 頭圍",
    "neck": "Hals, Halsweite, Kragenweite, cou, cuello, pescoço, collo, 颈围, 頸圍, 领围, 領圍",
    "chest": "Brust, Oberweite, poitrine, pecho, busto, peito, tórax, torace, petto, seno, "
    "胸围, 胸圍",
    "underbust": "Unterbrust, dessous de poitrine, sous poitrine, bajo pecho, bajo busto, "
    "sob busto, sottoseno, 下胸围, 下胸圍",
    "waist": "Taillenumfang, Taillenweite, tour de taille, cintura, vita, girovita, 腰围, 腰圍",
    "abdomen": "Bauch, ventre, addome, 腹围, 腹圍",
    "hip": "Hüfte, Hüftumfang, Hüftweite, Gesäß, hanche, hanches, bassin, cadera, caderas, "
    "quadril, anca, fianchi, bacino, 臀围, 臀圍",
    "thigh": "Oberschenkel, cuisse, muslo, coxa, coscia, 大腿围, 大腿圍",
    "knee": "Knie, genou, rodilla, joelho, ginocchio, 膝围, 膝圍",
    "calf": "Wade, Wadenumfang, mollet, pantorrilla, panturrilha, polpaccio, 小腿围, 小腿圍",
    "ankle": "Knöchel, cheville, tobillo, tornozelo, caviglia, 踝围, 踝圍",
    "bicep": "Oberarm, bicipite, 上臂围, 上臂圍",
    "wrist": "Handgelenk, poignet, muñeca, pulso, polso, 腕围, 腕圍",
    "arm length": "Armlänge, longueur de bras, largo de brazo, comprimento do braço, "
    "lunghezza braccio, 臂长, 臂長",
    "inside leg": "Innenbeinlänge, Schrittlänge, entrejambe, entrepierna, entrepernas, "
    "interno gamba, 内腿长, 內腿長",
    "length": "Länge, longueur, largo, comprimento, lunghezza, 衣长, 衣長, 裤长, 褲長",
    "from": "von, desde",
    "to": "bis, hasta",
    "cm": "Zentimeter, centimètres, centímetros, centimetri, 厘米, 公分",
    "inches": "Zoll, pouces, pulgadas, polegadas, pollici, 英寸",
    "kg": "Kilogramm, 公斤, 千克",
    "jin": "斤",
    "years": "Jahre, ans, años, anos, anni, 岁, 歲",
}
# These also mean a person's height, and Taille their waist.
_AMBIGUOUS_SIZE_TERM = re.compile(r"\b(gr(ö|oe?)sse|taille|talla)\b")
_WAIST_WITH_UNIT = re.compile(r"(?<!tour de )\btaille(?=\W+(\w+\W+)?(cm|mm|m|pouces|zoll)\b)")
_HAN = "\u4e00-\u9fff"
_GIRTH_PREFIX = (  # the "tour de" of "tour de poitrine"
    r"(?:tour|contorno|per[ií]metro|circunfer[eê]ncia|circonferenza|giro) (?:d[aeiou]\w{0,3} )?"
)
_UMLAUT_DIGRAPHS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def _list_spellings(term: str) -> set[str]:
    """Return `term` casefolded: as it is, without its accents, and with its umlauts spelled out."""
    term = term.casefold()
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", term))
    return {term, unaccented, term.translate(_UMLAUT_DIGRAPHS)}


_ENGLISH_TERMS = {
    spelling: english
    for english, terms in TRANSLATIONS.items()
    for term in terms.split(", ")
    for spelling in _list_spellings(term)
}
_LONGEST_FIRST = sorted(_ENGLISH_TERMS, key=len, reverse=True)
_HAN_TERMS = "|".join(term for term in _LONGEST_FIRST if term[0] >= _HAN[0])
_LATIN_TERMS = "|".join(term for term in _LONGEST_FIRST if term[0] < _HAN[0])
# Latin terms match whole words. Chinese has no spaces, so its terms match anywhere.
_TERM = re.compile(
    rf"(?<![^\W{_HAN}])(?:{_GIRTH_PREFIX})??(?P<latin>{_LATIN_TERMS})(?:umfang)?(?![^\W{_HAN}])"
    rf"|净?(?P<han>{_HAN_TERMS})"
)


def translate_terms(text: str) -> str:
    """Casefold `text`, and replace each term of `TRANSLATIONS` with its English one.

    >>> [translate_terms(text).split() for text in ("Tour de taille", "HÜFTUMFANG_cm", "胸围cm")]
    [['waist'], ['hip', 'cm'], ['chest', 'cm']]
    """
    text = _WAIST_WITH_UNIT.sub("waist", text.casefold().replace("_", " "))
    return _TERM.sub(lambda match: f" {_ENGLISH_TERMS[match['latin'] or match['han']]} ", text)


def can_mean_height(text: str) -> bool:
    """Return whether the heading `text`, such as `Größe` or `Taille (cm)`, may give the height."""
    return bool(_AMBIGUOUS_SIZE_TERM.match(text.casefold().replace("_", " ")))


def disambiguate_german_waist(rows: list[list[str]]) -> list[list[str]]:
    """Spell out each `Taille` if `rows` also have `Größe`. In French it means the size."""
    if not any(re.search(r"gr(ö|oe)sse", cell.casefold()) for row in rows for cell in row):
        return rows
    return [[re.sub(r"(?i)\btaille\b", "Taillenumfang", cell) for cell in row] for row in rows]
