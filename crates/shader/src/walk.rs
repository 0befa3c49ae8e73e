//! Visits the spanned nodes of a declaration in a fixed order. wesl keeps its own visitor private.

use wesl::syntax::{
    Attribute, Attributes, CaseSelector, CompoundStatement, Declaration, Expression, ExpressionNode, FunctionCall,
    GlobalDeclaration, GlobalDeclarationNode, Span, Statement, StatementNode, TypeExpression,
};

/// Calls `visit` with the span of each node, parents first, and with the node itself if it is an expression.
pub(crate) fn walk(declaration: &mut GlobalDeclarationNode, visit: &mut dyn FnMut(Span, Option<&mut Expression>)) {
    visit(declaration.span(), None);
    let mut walker = Walker(visit);
    match declaration.node_mut() {
        GlobalDeclaration::Void => {}
        GlobalDeclaration::Declaration(declaration) => walker.declaration(declaration),
        GlobalDeclaration::TypeAlias(alias) => walker.ty(&mut alias.ty),
        GlobalDeclaration::ConstAssert(assertion) => walker.expression(&mut assertion.expression),
        GlobalDeclaration::Struct(structure) => {
            for member in &mut structure.members {
                walker.0(member.span(), None);
                walker.attributes(&mut member.attributes);
                walker.ty(&mut member.ty);
            }
        }
        GlobalDeclaration::Function(function) => walker.block(&mut function.body),
    }
}

struct Walker<'a>(&'a mut dyn FnMut(Span, Option<&mut Expression>));

impl Walker<'_> {
    fn attributes(&mut self, attributes: &mut Attributes) {
        for attribute in attributes {
            use Attribute::{Align, Binding, Group, Location, Size};
            if let Align(value) | Binding(value) | Group(value) | Location(value) | Size(value) = attribute.node_mut() {
                self.expression(value);
            }
        }
    }

    fn declaration(&mut self, declaration: &mut Declaration) {
        self.attributes(&mut declaration.attributes);
        declaration.ty.iter_mut().for_each(|ty| self.ty(ty));
        self.expressions(&mut declaration.initializer);
    }

    fn ty(&mut self, ty: &mut TypeExpression) {
        self.expressions(ty.template_args.iter_mut().flatten().map(|argument| &mut argument.expression));
    }

    fn call(&mut self, call: &mut FunctionCall) {
        self.ty(&mut call.ty);
        self.expressions(&mut call.arguments);
    }

    fn expressions<'e>(&mut self, expressions: impl IntoIterator<Item = &'e mut ExpressionNode>) {
        expressions.into_iter().for_each(|expression| self.expression(expression));
    }

    fn expression(&mut self, expression: &mut ExpressionNode) {
        self.0(expression.span(), Some(expression.node_mut()));
        match expression.node_mut() {
            Expression::Literal(_) => {}
            Expression::Parenthesized(inner) => self.expression(&mut inner.expression),
            Expression::NamedComponent(access) => self.expression(&mut access.base),
            Expression::Indexing(access) => self.expressions([&mut access.base, &mut access.index]),
            Expression::Unary(unary) => self.expression(&mut unary.operand),
            Expression::Binary(binary) => self.expressions([&mut binary.left, &mut binary.right]),
            Expression::FunctionCall(call) => self.call(call),
            Expression::TypeOrIdentifier(ty) => self.ty(ty),
        }
    }

    fn block(&mut self, block: &mut CompoundStatement) {
        block.statements.iter_mut().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &mut StatementNode) {
        if !matches!(statement.node(), Statement::Void) {
            self.0(statement.span(), None);
        }
        match statement.node_mut() {
            Statement::Void | Statement::Break(_) | Statement::Continue(_) | Statement::Discard(_) => {}
            Statement::Compound(block) => self.block(block),
            Statement::Assignment(assignment) => self.expressions([&mut assignment.lhs, &mut assignment.rhs]),
            Statement::Increment(step) => self.expression(&mut step.expression),
            Statement::Decrement(step) => self.expression(&mut step.expression),
            Statement::Return(exit) => self.expressions(&mut exit.expression),
            Statement::FunctionCall(statement) => self.call(&mut statement.call),
            Statement::ConstAssert(assertion) => self.expression(&mut assertion.expression),
            Statement::Declaration(declaration) => self.declaration(declaration),
            Statement::If(branches) => {
                self.expression(&mut branches.if_clause.expression);
                self.block(&mut branches.if_clause.body);
                for clause in &mut branches.else_if_clauses {
                    self.expression(&mut clause.expression);
                    self.block(&mut clause.body);
                }
                branches.else_clause.iter_mut().for_each(|clause| self.block(&mut clause.body));
            }
            Statement::Switch(switch) => {
                self.expression(&mut switch.expression);
                for clause in &mut switch.clauses {
                    for selector in &mut clause.case_selectors {
                        if let CaseSelector::Expression(expression) = selector {
                            self.expression(expression);
                        }
                    }
                    self.block(&mut clause.body);
                }
            }
            Statement::Loop(repeat) => {
                self.block(&mut repeat.body);
                if let Some(continuing) = &mut repeat.continuing {
                    self.block(&mut continuing.body);
                    self.expressions(continuing.break_if.as_mut().map(|exit| &mut exit.expression));
                }
            }
            Statement::For(repeat) => {
                repeat.initializer.iter_mut().chain(&mut repeat.update).for_each(|part| self.statement(part));
                self.expressions(&mut repeat.condition);
                self.block(&mut repeat.body);
            }
            Statement::While(repeat) => {
                self.expression(&mut repeat.condition);
                self.block(&mut repeat.body);
            }
        }
    }
}
