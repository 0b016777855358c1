"""The published works that coablate's own plug-ins, datasets and reports cite."""

from typing import Any

from coablate.data.citation import Citation


def _work(authors: str, year: int, title: str, **venue: Any) -> Citation:
    return Citation(authors=tuple(authors.split("; ")), year=year, title=title, **venue)


ANDERSON_2022 = _work(
    "Anderson, Mark; Camacho-Collados, Jose",
    2022,
    "Assessing the limits of the distributional hypothesis in semantic spaces: "
    "Trait-based relational knowledge and the impact of co-occurrences",
    booktitle="Proceedings of the 11th Joint Conference on Lexical and Computational Semantics",
    pages="173-185",
)
CALISKAN_2017 = _work(
    "Caliskan, Aylin; Bryson, Joanna J.; Narayanan, Arvind",
    2017,
    "Semantics derived automatically from language corpora contain human-like biases",
    journal="Science",
    volume="356",
    number="6334",
    pages="183-186",
)
CHEN_1999 = _work(
    "Chen, Stanley F.; Goodman, Joshua",
    1999,
    "An empirical study of smoothing techniques for language modeling",
    journal="Computer Speech & Language",
    volume="13",
    number="4",
    pages="359-394",
)
CHIANG_2020 = _work(
    "Chiang, Hsiao-Yu; Camacho-Collados, Jose; Pardos, Zachary",
    2020,
    "Understanding the source of semantic regularities in word embeddings",
    booktitle="Proceedings of the 24th Conference on Computational Natural Language Learning",
    pages="119-131",
)
DEVEREUX_2014 = _work(
    "Devereux, Barry; Tyler, Lorraine K.; Geertzen, Jeroen; Randall, Billi",
    2014,
    "The Centre for Speech, Language and the Brain (CSLB) concept property norms",
    journal="Behavior Research Methods",
    volume="46",
    pages="1119-1127",
)
DUNNING_1993 = _work(
    "Dunning, Ted",
    1993,
    "Accurate methods for the statistics of surprise and coincidence",
    journal="Computational Linguistics",
    volume="19",
    number="1",
    pages="61-74",
)
FIELLER_1954 = _work(
    "Fieller, Edgar C.",
    1954,
    "Some problems in interval estimation",
    journal="Journal of the Royal Statistical Society, Series B",
    volume="16",
    number="2",
    pages="175-185",
)
HARA_2019 = _work(
    "Hara, Satoshi; Nitanda, Atsushi; Maehara, Takanori",
    2019,
    "Data cleansing for models trained with SGD",
    booktitle="Advances in Neural Information Processing Systems",
    volume="32",
)
HOLM_1979 = _work(
    "Holm, Sture",
    1979,
    "A simple sequentially rejective multiple test procedure",
    journal="Scandinavian Journal of Statistics",
    volume="6",
    number="2",
    pages="65-70",
)
HU_2020 = _work(
    "Hu, Jennifer; Gauthier, Jon; Qian, Peng; Wilcox, Ethan; Levy, Roger",
    2020,
    "A systematic assessment of syntactic generalization in neural language models",
    booktitle="Proceedings of the 58th Annual Meeting of the Association for Computational "
    "Linguistics",
    pages="1725-1744",
)
HUEBNER_2021 = _work(
    "Huebner, Philip A.; Sulem, Elior; Fisher, Cynthia; Roth, Dan",
    2021,
    "BabyBERTa: Learning more grammar with small-scale child-directed language",
    booktitle="Proceedings of the 25th Conference on Computational Natural Language Learning",
    pages="624-646",
)
JORDAN_2024 = _work(
    "Jordan, Keller; Jin, Yuchen; Boza, Vlado; You, Jiacheng; Cesista, Franz; "
    "Newhouse, Laker; Bernstein, Jeremy",
    2024,
    "Muon: An optimizer for hidden layers in neural networks",
    url="https://kellerjordan.github.io/posts/muon/",
)
KINGMA_2015 = _work(
    "Kingma, Diederik P.; Ba, Jimmy",
    2015,
    "Adam: A method for stochastic optimization",
    booktitle="International Conference on Learning Representations",
)
KREBS_2018 = _work(
    "Krebs, Alicia; Lenci, Alessandro; Paperno, Denis",
    2018,
    "SemEval-2018 Task 10: Capturing discriminative attributes",
    booktitle="Proceedings of the 12th International Workshop on Semantic Evaluation",
)
MACWHINNEY_2000 = _work(
    "MacWhinney, Brian",
    2000,
    "The CHILDES project: Tools for analyzing talk",
    publisher="Lawrence Erlbaum Associates",
    edition="Third",
)
MCRAE_2005 = _work(
    "McRae, Ken; Cree, George S.; Seidenberg, Mark S.; McNorgan, Chris",
    2005,
    "Semantic feature production norms for a large set of living and nonliving things",
    journal="Behavior Research Methods",
    volume="37",
    number="4",
    pages="547-559",
)
MIKOLOV_2013A = _work(
    "Mikolov, Tomas; Chen, Kai; Corrado, Greg; Dean, Jeffrey",
    2013,
    "Efficient estimation of word representations in vector space",
    url="https://arxiv.org/abs/1301.3781",
)
MIKOLOV_2013B = _work(
    "Mikolov, Tomas; Sutskever, Ilya; Chen, Kai; Corrado, Greg; Dean, Jeffrey",
    2013,
    "Distributed representations of words and phrases and their compositionality",
    booktitle="Advances in Neural Information Processing Systems",
    volume="26",
    pages="3111-3119",
)
MONTANI_2022 = _work(
    "Montani, Ines; Honnibal, Matthew; Van Landeghem, Sofie; Boyd, Adriane; others",
    2022,
    "spaCy",
    url="https://github.com/explosion/spaCy",
)
PAIK_2021 = _work(
    "Paik, Cory; Aroca-Ouellette, Stéphane; Roncone, Alessandro; Kann, Katharina",
    2021,
    "The world of an octopus: How reporting bias influences a language model's perception of color",
    booktitle="Proceedings of the 2021 Conference on Empirical Methods in Natural Language "
    "Processing",
    pages="823-835",
)
PAULS_2012 = _work(
    "Pauls, Adam; Klein, Dan",
    2012,
    "Large-scale syntactic language modeling with treelets",
    booktitle="Proceedings of the 50th Annual Meeting of the Association for Computational "
    "Linguistics",
    pages="959-968",
)
PEDREGOSA_2011 = _work(
    "Pedregosa, F.; Varoquaux, G.; Gramfort, A.; Michel, V.; Thirion, B.; Grisel, O.; others",
    2011,
    "Scikit-learn: Machine learning in Python",
    journal="Journal of Machine Learning Research",
    volume="12",
    pages="2825-2830",
)
PIMENTEL_2024 = _work(
    "Pimentel, Tiago; Meister, Clara",
    2024,
    "How to compute the probability of a word",
    booktitle="Proceedings of the 2024 Conference on Empirical Methods in Natural Language "
    "Processing",
    pages="18358-18375",
)
QI_2020 = _work(
    "Qi, Peng; Zhang, Yuhao; Zhang, Yuhui; Bolton, Jason; Manning, Christopher D.",
    2020,
    "Stanza: A Python natural language processing toolkit for many human languages",
    booktitle="Proceedings of the 58th Annual Meeting of the Association for Computational "
    "Linguistics: System Demonstrations",
)
REHUREK_2010 = _work(
    "Řehůřek, Radim; Sojka, Petr",
    2010,
    "Software framework for topic modelling with large corpora",
    booktitle="Proceedings of the LREC 2010 Workshop on New Challenges for NLP Frameworks",
    pages="45-50",
)
SATTERTHWAITE_1946 = _work(
    "Satterthwaite, F. E.",
    1946,
    "An approximate distribution of estimates of variance components",
    journal="Biometrics Bulletin",
    volume="2",
    number="6",
    pages="110-114",
)
SU_2024 = _work(
    "Su, Jianlin; Ahmed, Murtadha; Lu, Yu; Pan, Shengfeng; Bo, Wen; Liu, Yunfeng",
    2024,
    "RoFormer: Enhanced transformer with rotary position embedding",
    journal="Neurocomputing",
    volume="568",
    pages="127063",
)
VASWANI_2017 = _work(
    "Vaswani, Ashish; Shazeer, Noam; Parmar, Niki; Uszkoreit, Jakob; Jones, Llion; "
    "Gomez, Aidan N.; Kaiser, Łukasz; Polosukhin, Illia",
    2017,
    "Attention is all you need",
    booktitle="Advances in Neural Information Processing Systems",
    volume="30",
    pages="5998-6008",
)
WARSTADT_2020 = _work(
    "Warstadt, Alex; Parrish, Alicia; Liu, Haokun; Mohananey, Anhad; Peng, Wei; Wang,"
    " Sheng-Fu; Bowman, Samuel R.",
    2020,
    "BLiMP: The benchmark of linguistic minimal pairs for English",
    journal="Transactions of the Association for Computational Linguistics",
    volume="8",
    pages="377-392",
)
WOLF_2020 = _work(
    "Wolf, Thomas; Debut, Lysandre; Sanh, Victor; Chaumond, Julien; Delangue, "
    "Clement; Moi, Anthony; others",
    2020,
    "Transformers: State-of-the-art natural language processing",
    booktitle="Proceedings of the 2020 Conference on Empirical Methods in Natural Language "
    "Processing: System Demonstrations",
    pages="38-45",
)
ZHANG_2018 = _work(
    "Zhang, Alexander; Carpuat, Marine",
    2018,
    "UMD at SemEval-2018 Task 10: Can word embeddings capture discriminative attributes?",
    booktitle="Proceedings of the 12th International Workshop on Semantic Evaluation",
)
